"""What scenarios are made of: a watched server, its API, a receiver, and disks that misbehave.

A scenario waits for conditions. It may assert that something was not early, but never that it was
fast, since the machine may be busy. For the same reason, a time that must not run out is an hour,
and one that must run out only after the test's next step is seconds.
"""
