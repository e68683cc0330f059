@echo off
rem Tests Cleat on this machine. It needs no rights, and changes nothing but its own and temporary files.
rem Any arguments go to the scenarios, as in --gtest_filter=Rehearsal.*
setlocal
cd /d "%~dp0"
set "result=cleat-self-test.txt"
set "failed="
rem Each step has a file of its own, since a driver may start a program that inherits it and holds it.
set "work=%TEMP%\cleat-self-test-%RANDOM%-%RANDOM%"
rmdir /s /q "%work%" 2>nul
mkdir "%work%"
set "CLEAT_CACHE_DIR=%work%\cache"
set "CLEAT_SELF_TEST_PASSED=%work%\passed.txt"

echo 1 of 3: this machine's drivers
set "fault="
bin\cleat.exe check --all --verbose >"%work%\1.txt" 2>&1
if not "%errorlevel%"=="0" set "fault=1"

echo 2 of 3: Cleat's list beside the system loader's
testing\compare_loaders.exe "%CD%\bin\OpenCL.dll" "%SystemRoot%\System32\OpenCL.dll" >"%work%\2.txt" 2>&1
if not "%errorlevel%"=="0" set "failed=1"
if not exist "%work%\2.txt" set "failed=1"

echo 3 of 3: the scenarios on fake drivers, which take a few minutes
testing\scenarios.exe %* >"%work%\3.txt" 2>&1
if not exist "%CLEAT_SELF_TEST_PASSED%" set "failed=1"

del "%result%" 2>nul
if exist "%result%" set "result=cleat-self-test-%RANDOM%.txt"
ver >"%result%"
type "%work%\1.txt" >>"%result%"
if defined fault echo No device works here, or a driver has a fault. >>"%result%"
type "%work%\2.txt" >>"%result%"
type "%work%\3.txt" >>"%result%"
if not exist "%result%" set "failed=1"
if not defined failed type "%CLEAT_SELF_TEST_PASSED%"
rmdir /s /q "%work%" 2>nul

set "verdict=The self-test passed."
if defined failed set "verdict=The self-test FAILED."
echo %verdict%>>"%result%"
echo %verdict% Please send back "%CD%\%result%". It shows paths and your devices' names.
if defined failed exit /b 1
exit /b 0
