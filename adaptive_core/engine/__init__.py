"""CmdStan, background jobs and the bound on cores."""
