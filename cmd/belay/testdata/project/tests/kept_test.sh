grep -q intact kept.txt
