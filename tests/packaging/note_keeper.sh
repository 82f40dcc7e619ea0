#!/bin/sh
# usage: note_keeper.sh FILE SERVER
# Writes down which program started it, and becomes the server.

readlink "/proc/$PPID/exe" >"$1"
exec "$2" --stdio
