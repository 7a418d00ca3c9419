/** The start of a statement that can then select `i` from `n`, for the numbers 1 to `count`. */
export const numbers = (count) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
