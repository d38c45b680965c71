"""Every program of the survey, the quickest to build first."""
from . import glib, libraries, lua, postgresql, redis, rust, sqlite

PROGRAMS = [program for module in (libraries, glib, rust, lua, sqlite, redis, postgresql)
            for program in module.PROGRAMS]
