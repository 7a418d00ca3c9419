import { holdsSecret, redact, rememberSecret } from '../../src/model/secrets';

it.each([
  ['postgres://u:pa/ss@h/db', true],
  ['host=h sslpassword=abc', true],
  ['Server=s;Pwd = {a;b}', true],
  ['Server=s;Password=${PW}x', true],
  ['AccountName=a;AccountKey=abc==', true],
  ['https://a.example/c?sv=1&sig=abc', true],
  ['${URL}', false],
  ['postgres://u:${PW}@h/db', false],
  ['Server=s;Password={${PW}};Database=d', false],
  ['postgres://h:5432?user=a@b', false],
])('%s spells out a secret: %s', (text, expected) => {
  expect(holdsSecret(text)).toBe(expected);
});

it('hides a known secret, its password alone, and anything shaped like one', () => {
  rememberSecret('postgres://me:shop@db/crm');
  expect(redact('postgres://me:shop@db/crm refused "shop" for shop_orders; Password=other')).toBe(
    '*** refused "***" for shop_orders; Password=***',
  );
});
