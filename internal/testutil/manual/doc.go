// Package manual holds the test that keeps the links of README.md and docs/ whole.
package manual
