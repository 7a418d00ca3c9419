// A column type, a value in T-SQL, the DuckDB type that it is read as, and DuckDB's text for it.

const TZ = 'TIMESTAMP WITH TIME ZONE';
const UUID = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';

export const SQLSERVER_TYPES = [
  ['bit', '0', 'BOOLEAN', 'false'],
  ['tinyint', '255', 'SMALLINT', '255'],
  ['smallint', '-32768', 'SMALLINT', '-32768'],
  ['int', '-2147483647', 'INTEGER', '-2147483647'],
  ['bigint', '9223372036854775807', 'BIGINT', '9223372036854775807'],
  ['real', '0.1', 'FLOAT', '0.1'],
  ['float', "'0.30000000000000004'", 'DOUBLE', '0.30000000000000004'],
  ['float', '1.7976931348623157E308', 'DOUBLE', '1.7976931348623157e+308'],
  ['decimal(38,0)', '9007199254740993', 'DECIMAL(38,0)', '9007199254740993'],
  ['decimal(38,18)', '590.31', 'DECIMAL(38,18)', '590.310000000000000000'],
  ['numeric(21,2)', '-1234567890123456789.01', 'DECIMAL(21,2)', '-1234567890123456789.01'],
  ['money', '922337203685477.5807', 'DECIMAL(19,4)', '922337203685477.5807'],
  ['smallmoney', '19.99', 'DECIMAL(10,4)', '19.9900'],
  ['date', "'0001-01-01'", 'DATE', '0001-01-01'],
  ['time(6)', "'23:59:59.999999'", 'TIME', '23:59:59.999999'],
  ['smalldatetime', "'2024-02-29T10:01:00'", 'TIMESTAMP', '2024-02-29 10:01:00'],
  ['datetime', "'2024-03-10T02:30:00.007'", 'TIMESTAMP', '2024-03-10 02:30:00.007'],
  ['datetime2(6)', "'9999-12-31 23:59:59.999999'", 'TIMESTAMP', '9999-12-31 23:59:59.999999'],
  ['datetimeoffset(6)', "'2024-03-01 10:00:00.123456 +05:30'", TZ, '2024-03-01 04:30:00.123456+00'],
  ['char(3)', "'a'", 'VARCHAR', 'a  '],
  ['varchar(3)', "'007'", 'VARCHAR', '007'],
  ['varchar(max)', "'é'", 'VARCHAR', 'é'],
  ['nvarchar(20)', "N''", 'VARCHAR', ''],
  ['nvarchar(max)', `N'"a",\r\n\\😀 '`, 'VARCHAR', '"a",\r\n\\😀 '],
  ['text', "'a'", 'VARCHAR', 'a'],
  ['ntext', "N'Ж'", 'VARCHAR', 'Ж'],
  ['xml', `'<a b="1"/>'`, 'VARCHAR', '<a b="1"/>'],
  ['uniqueidentifier', `'${UUID}'`, 'UUID', UUID],
  ['binary(3)', '0x00ff5c', 'BLOB', '\\x00\\xFF\\x5C'],
  ['varbinary(max)', '0x', 'BLOB', ''],
  ['image', '0x01', 'BLOB', '\\x01'],
];

/** Those that Babelfish lacks. */
export const MICROSOFT_TYPES = [
  ['hierarchyid', "'/1/3/'", 'VARCHAR', '/1/3/'],
  ['geometry', 'geometry::Point(0, 0, 0)', 'BLOB', `\\x00\\x00\\x00\\x00\\x01\\x0C${'\\x00'.repeat(16)}`],
];
