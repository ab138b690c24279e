# The scripted agent. It writes one file for each item, and shows there whether it heard the review.
if [ "$LOOPBEAT_ITEM" = T1 ]; then
	sh look.sh >T1.txt
elif grep -q marmalade; then
	echo marmalade >"$LOOPBEAT_ITEM.txt"
else
	echo toast >"$LOOPBEAT_ITEM.txt"
fi
echo '{"summary": "Writes a file.", "usage": {"tokens": 1000, "cost_usd": 0.01}}' >"$LOOPBEAT_ANSWER"
