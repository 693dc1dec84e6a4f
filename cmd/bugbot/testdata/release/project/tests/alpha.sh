. ./a.sh
case $alpha in good*) echo PASS;; *) echo FAIL; exit 1;; esac
