zeta=good
: after zeta 1
: after zeta 2
: after zeta 3
: after zeta 4
: after zeta 5
: after zeta 6
: after zeta 7
: after zeta 8
