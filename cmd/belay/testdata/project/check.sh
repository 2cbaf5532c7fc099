for test in tests/*_test.sh; do
	if [ -f "$test" ] && ! sh "$test"; then
		echo "FAIL: $test"
		exit 1
	fi
done
