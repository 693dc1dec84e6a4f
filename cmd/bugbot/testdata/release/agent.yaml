bugs:
- {file: a.sh, snippet: alpha=bad, title: Bad alpha, description: The cause is alpha., fixed: alpha=good, argv: [sh, tests/alpha.sh], test: {tests/alpha.sh: ". ./a.sh\ncase $alpha in good*) echo PASS;; *) echo FAIL; exit 1;; esac\n"}}
- {file: a.sh, snippet: omega=bad, title: Bad omega, description: The cause is omega., fixed: omega=good, argv: [sh, tests/omega.sh], test: {tests/omega.sh: ". ./a.sh\ncase $omega in good*) echo PASS;; *) echo FAIL; exit 1;; esac\n"}}
- {file: c.sh, snippet: gamma=bad, title: Bad gamma, description: The cause is gamma., verdict: refuted}
- {file: b.sh, snippet: beta=bad, title: Bad beta, description: The cause is beta., severity: S3}
- {file: d.sh, snippet: delta=bad, title: Bad delta, description: The cause is delta.}
- {file: e.sh, snippet: epsilon=bad, title: Bad epsilon, description: The cause is epsilon.}
- {file: f.sh, snippet: zeta=bad, title: Bad zeta, description: The cause is zeta.}
