/** Mulberry32: the same choices for the same seed. */
function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  function fraction() {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return { between, chance: (odds) => fraction() < odds, pick: (choices) => choices[between(0, choices.length - 1)] };
}

module.exports = { seeded };
