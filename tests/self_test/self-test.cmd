@echo off
rem Tests Cleat on this machine. It needs no rights, and changes nothing but its own and temporary files.
rem Any arguments go to the scenarios, as in --gtest_filter=Rehearsal.*
setlocal
cd /d "%~dp0"
set "result=cleat-self-test.txt"
set "failed="
set "CLEAT_CACHE_DIR=%TEMP%\cleat-self-test-cache"
ver >%result%

echo 1 of 3: this machine's drivers
bin\cleat.exe check --all --verbose >>%result% 2>&1
if errorlevel 1 echo No device works here, or a driver has a fault. >>%result%

echo 2 of 3: Cleat's list beside the system loader's
testing\compare_loaders.exe "%CD%\bin\OpenCL.dll" "%SystemRoot%\System32\OpenCL.dll" >>%result% 2>&1
if errorlevel 1 set "failed=1"

echo 3 of 3: the scenarios on fake drivers, which take a few minutes
testing\scenarios.exe --gtest_brief=1 %* >>%result% 2>&1
if not "%errorlevel%"=="0" set "failed=1"

rmdir /s /q "%CLEAT_CACHE_DIR%" 2>nul
set "verdict=The self-test passed."
if defined failed set "verdict=The self-test FAILED."
echo %verdict%>>%result%
echo %verdict% Please send back "%CD%\%result%". It shows paths and your devices' names.
if defined failed exit /b 1
exit /b 0
