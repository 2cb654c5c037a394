// SPDX-License-Identifier: GPL-2.0-or-later
// Narrows the profile to some tracks and bins (see narrowing.c). A report with the same filters shares
// the exact counts of each pool among its samples, and so does this: keep it in step with split.c.
/* global data, Profile */
/* exported tracks, sumTracks, samplesByBin, narrow */

const tracks = (data.narrowing ? data.narrowing.tracks : []).map(([pid, tid, comm, process, ownPool, sharedPool]) =>
	({ pid, tid, comm: data.narrowing.names[comm], process: data.narrowing.names[process], ownPool, sharedPool }));

function rowsOf(cells, isChosen, [firstBin, endBin]) {
	const rows = [];

	cells.track.forEach((track, row) => {
		if (isChosen[track] && cells.bin[row] >= firstBin && cells.bin[row] < endBin)
			rows.push(row);
	});
	return rows;
}

function byTrack(cells, rows, column, sums = new Float64Array(tracks.length)) {
	for (const row of cells.values[column] ? rows : [])
		sums[cells.track[row]] += cells.values[column][row];
	return sums;
}

// Each track's total in those bins.
function sumTracks(column, bins) {
	const all = tracks.map(() => true);
	const { counts, weights, values } = data.narrowing;
	const sampled = column ? counts : weights;

	return byTrack(sampled, rowsOf(sampled, all, bins), column, byTrack(values, rowsOf(values, all, bins), column));
}

// The chosen tracks' samples in each bin.
function samplesByBin(isChosen) {
	const sums = new Float64Array(data.narrowing.bins);

	for (const cells of [data.narrowing.weights, data.narrowing.values])
		for (const row of cells.values[0] ? rowsOf(cells, isChosen, [0, Infinity]) : [])
			sums[cells.bin[row]] += cells.values[0][row];
	return sums;
}

function poolsBy(key, chosen) {
	const pools = new Map();

	for (const track of chosen) {
		const pool = tracks[track][key];

		if (pool && !pools.has(pool))
			pools.set(pool, []);
		if (pool)
			pools.get(pool).push(track);
	}
	return pools.values();
}

// A book has one column's figures by track. This sets ->scale, the count that a weight stands for,
// and ->left, the part of the counts that no sample gets.
function splitPool(books, members, leastHits) {
	const sumsOf = book => members.reduce((sums, track) => ({
		count: sums.count + book.count[track] * book.left[track],
		weight: sums.weight + book.weight[track],
		hits: sums.hits + (book.weight[track] ? book.hits[track] : 0),
	}), { count: 0, weight: 0, hits: 0 });
	const leader = books.find(book => book.leads);
	const first = leader && sumsOf(leader);
	const growth = first && first.weight ? Math.max(first.count / first.weight, 1) : 1;

	for (const book of books) {
		const { count, weight, hits } = sumsOf(book);
		const given = book.rides ? Math.min(count, weight * growth * data.narrowing.most_rider_growth) : count;

		for (const track of weight && hits >= leastHits ? members : []) {
			book.scale[track] = book.weight[track] ? given / weight : book.scale[track];
			book.left[track] *= count ? 1 - given / count : 0;
			book.weight[track] = 0;
		}
	}
}

// isChosen has a flag for each track, and bins is the first and the one after the last.
function narrow(isChosen, bins) {
	const { counts, weights, values, columns } = data.narrowing;
	const { places } = data.tree;
	const [countRows, weightRows, valueRows] = [counts, weights, values].map(cells => rowsOf(cells, isChosen, bins));
	const chosen = [...tracks.keys()].filter(track => isChosen[track]);
	const ones = () => new Float64Array(tracks.length).fill(1);
	const books = columns.map((rules, column) => ({
		...rules,
		count: byTrack(counts, countRows, column),
		weight: byTrack(weights, weightRows, column),
		hits: byTrack(weights, weightRows, columns.length + column, byTrack(weights, weightRows, 0)),
		scale: ones(),
		left: ones(),
	}));

	// The first column is samples, which need no split.
	for (const members of poolsBy("ownPool", chosen))
		splitPool(books.slice(1), members, data.narrowing.own_pool_hits);
	for (const members of poolsBy("sharedPool", chosen))
		splitPool(books.slice(1), members, 0);

	return new Profile(books.map((book, column) => {
		const sums = new Float64Array(places.node.length);

		for (const [cells, rows, factors] of [[counts, countRows, book.left], [weights, weightRows, book.scale], [values, valueRows, ones()]])
			for (const row of cells.values[column] ? rows : [])
				sums[cells.place[row]] += cells.values[column][row] * factors[cells.track[row]];
		// What --module or --function refused has had its part of the split.
		sums[0] = 0;
		return sums;
	}), data.narrowing.least_share > 0);
}
