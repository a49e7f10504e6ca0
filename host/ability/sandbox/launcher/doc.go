// Package launcher is the step between the host and a confined program: the host starts its own executable, which
// restricts itself here and then becomes that program. So the program need not cooperate.
//
// The work is done in init, and the package imports only syscall and strconv. Go therefore initialises it before the
// rest of the executable, whose own initialisation would take many times longer than the launch.
package launcher
