# Shows each table of `tl run` on one line: its name, then its cells, or the members of a set.
/^# / { printf "\n%s:", $2; next }
NF { printf " %s", $NF }
END { print "" }
