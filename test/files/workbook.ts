import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';

const TYPE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
/** Style indexes, in the order of the styles below. */
export const [DATE, CLOCK, STAMP, CODE, MONEY, DURATION] = [1, 2, 3, 4, 5, 6];
const STYLES = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd\\.mm\\.yyyy hh:mm"/>
  <numFmt numFmtId="165" formatCode="000"/><numFmt numFmtId="166" formatCode="[Red]0.00 &quot;days&quot;"/></numFmts>
  <cellXfs>${[0, 14, 20, 164, 165, 166, 46].map((id) => `<xf numFmtId="${id}"/>`).join('')}</cellXfs></styleSheet>`;

export const number = (value, style = 0) => `<c s="${style}"><v>${value}</v></c>`;
const cell = (value) => (value.startsWith('<') ? value : `<c t="inlineStr"><is><t>${value}</t></is></c>`);
export const sheetXml = (rows) =>
  `<worksheet><sheetData>${rows.map((row) => `<row>${row.map(cell).join('')}</row>`).join('')}</sheetData></worksheet>`;

export function workbook(sheets, { strings = '', properties = '' } = {}) {
  const names = Object.keys(sheets);
  const link = (kind, target) => `<Relationship Id="${target}" Type="${TYPE}/${kind}" Target="${target}.xml"/>`;
  const links = [link('styles', 'styles'), link('sharedStrings', 'strings'), ...names.map((n) => link('worksheet', n))];
  const list = names.map((name) => `<sheet name="${name}" r:id="${name}"/>`);
  const parts = {
    'xl/workbook.xml': `<workbook><workbookPr ${properties}/><sheets>${list.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${links.join('')}</Relationships>`,
    'xl/styles.xml': STYLES,
    'xl/strings.xml': `<sst>${strings}</sst>`,
  };
  for (const [name, rows] of Object.entries(sheets))
    parts[`xl/${name}.xml`] = Array.isArray(rows) ? sheetXml(rows) : rows;
  const zip = new ZipFile();
  for (const [name, text] of Object.entries(parts)) zip.addBuffer(Buffer.from(text), name);
  zip.end();
  return buffer(zip.outputStream);
}
