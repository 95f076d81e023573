"""A fitted model in forms that other people can use without this software."""
