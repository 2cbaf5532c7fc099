#!/bin/sh
# The reference-transaction hook that belay puts in force during a step.
[ "$1" = prepared ] || exit 0
status=0
while read -r _ new ref; do
	case $ref in
	*_HEAD | AUTO_MERGE) continue ;;
	HEAD | refs/heads/*)
		# `git reset --hard` rewrites the files before it asks to move HEAD. If they
		# now match the target, note it, so that belay can tell the step's work
		# from what the reset took away.
		target=$(git rev-parse -q --verify "${new#ref:}^{commit}") &&
			git diff --name-only --no-renames -z HEAD "$target" |
			xargs -0 git --literal-pathspecs diff --quiet "$target" -- &&
			echo "$target" >"${0%/*}/rewound"
		[ "$new" = "$(git rev-parse -q --verify "$ref")" ] && continue
		;;
	esac
	status=1
done
[ $status = 0 ] || echo "belay: git is belay's during a step. Leave your changes in the files, and belay commits them." >&2
exit $status
