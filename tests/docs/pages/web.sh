# The usual port may be somebody's workspace.
troupe web --no-browser --listen 127.0.0.1:0 >/dev/null 2>&1
