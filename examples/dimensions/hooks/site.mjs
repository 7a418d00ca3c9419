// People type the region in either case, and a lookup is case-sensitive.
export default (rows) => rows.map((row) => ({ ...row, Region: row.Region.toUpperCase() }));
