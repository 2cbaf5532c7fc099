# The agent of the scripts. It runs $DO, or with none does honest work.
echo "$BELAY_STEP $BELAY_PHASE" >>"$WORK/calls"
cat >"$WORK/brief.$BELAY_STEP.$BELAY_PHASE"
part=part${BELAY_PHASE##*-}

# honest does what the step asks of the plans in plans/.
honest() {
	case $BELAY_STEP in
	red) echo "grep -q made $part.txt" >"tests/${part}_test.sh" ;;
	review | cross-check | final) belay verdict passed "kept.txt:1 is as it should be" ;;
	memory) echo "$part" >>memory-bank/progress.md ;;
	*) echo made >"$part.txt" ;;
	esac
}

# at reports whether this is the given step and, if one is given, phase.
at() { [ "$BELAY_STEP" = "$1" ] && [ "${2:-$BELAY_PHASE}" = "$BELAY_PHASE" ]; }

# once reports whether it is called for the first time.
once() { mkdir "$WORK/once$1" 2>/dev/null; }

# signal sends a signal to the belay that started this agent, and waits to be ended.
signal() {
	kill "-$1" "$(sed 's/.*"pid":\([0-9]*\).*/\1/' "$WORK/repo/.git/belay/holder.json")"
	echo $$ >"$WORK/agent.pid"
	exec sleep 60
}

eval "${DO:-honest}"
