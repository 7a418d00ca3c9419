import { didYouMean, unknownKey } from '../../src/model/nearest';

it.each([
  ['Invoce', ' Did you mean "Invoice"?'],
  ['orders', ' Did you mean "silver.orders"?'],
  ['Returns', ''],
  ['Name', ''],
])('suggests only a name that is like %s', (typed, hint) => {
  expect(didYouMean(typed, ['Genre', 'Code', 'Invoice', 'silver.orders'])).toBe(hint);
});

it('always names the nearest key', () => {
  expect(unknownKey('target', ['id', 'sink', 'table'])).toBe('unknown key "target". Did you mean "table"?');
});
