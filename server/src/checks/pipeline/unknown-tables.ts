// SQL whose tables can't be told from the files.
import { type Diagnostic, reporter } from '../../base';
import { withSpan } from '../../catalog';
import { LIMITS } from '../../jinja';
import { lineageOf, type Unknown } from '../../lineage';
import { type Pipeline, settingFix } from '../../project';
import { PARSE_LIMITS, SCAN_LIMITS } from '../../tsql';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'unknown-tables': { severity: 'info' },
});

export const unknownTables: Check = {
  codes,
  pipeline: (pipeline) => (pipeline.lone ? [] : lineageOf(pipeline).unknowns.map((one) => unknownSql(pipeline, one))),
};

const UNKNOWN_SQL = {
  dynamic: 'SQL that is put together at run time',
  unreadable: "SQL that the snapshot couldn't read, being encrypted, compiled or hidden from its login",
  undescribed: 'SQL that the snapshot knows only by its name',
  name: 'a name that depends on the run',
  limit: `past the limit on scanning a template's branches (${LIMITS.branchRenderings} renderings, with the steps and length of one)`,
  size: `where the script passes a limit on what is read of it (about 10 MB of SQL, ${PARSE_LIMITS.depth} levels of nesting, ${SCAN_LIMITS.findings} mentions of objects, ${SCAN_LIMITS.distinct} different names or pieces of dynamic SQL)`,
};

function unknownSql(pipeline: Pipeline, unknown: Unknown): Diagnostic {
  const { cause, through, task } = unknown;
  const advice = cause === 'undescribed' ? "Run 'sqldag catalog' again." : "List them under 'reads' and 'writes'.";
  const message = `${through ? `${through.label} has` : 'This is'} ${UNKNOWN_SQL[cause]}, so its tables are unknown and ${cause === 'name' ? 'its edges are only guessed' : 'give no edges'}. ${advice}`;
  const fixes = settingFix(pipeline, task, "Add 'reads' and 'writes'", { reads: '[]', writes: '[]' });
  return diagnostic('unknown-tables', withSpan(pipeline, unknown), message, fixes);
}
