. ./a.sh
case $omega in good*) echo PASS;; *) echo FAIL; exit 1;; esac
