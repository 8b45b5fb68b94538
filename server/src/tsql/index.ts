// T-SQL. `syntax` cuts text into batches and tokens, and `parser` makes a `tree` of them. `effects` finds what that reads,
// writes and calls, and `bind` what its names mean.

export { type BindOptions, bind, HISTORY_COLUMNS } from './bind/bind';
export { mayCollateAlike } from './bind/binder';
export type * from './bind/binding';
export { type Definition, definitionsIn } from './bind/definitions';
export type * from './bind/objects';
export { moveIn, renameIn } from './bind/renames';
export { findSource } from './bind/resolve';
export { either, isComputed, loosened, originalOf, unknownObject } from './bind/shapes';
export { isBuiltIn, typeText } from './bind/types';
export { dateAdvice } from './date-advice';
export { dynamicSql, type Fragment, joined, offsetInScript } from './effects/dynamic-sql';
export { type EarlyCommit, earlyCommitIn, type Routines, WHOLE_ROLLBACK } from './effects/early-commit';
export { type ObjectNames, objectNamesIn } from './effects/object-names';
export * from './effects/script';
export { type SessionState, sessionUseOfAll } from './effects/session';
export { effectsOf } from './effects/statements';
export { leavesOf, targetOf } from './effects/targets';
export { differs, exactText, exactValue, exactValueSql } from './exact';
export { PARSE_LIMITS, SCAN_LIMITS } from './limits';
export { nameSiteAt } from './name-site';
export { type OutlineBatch, type OutlineStatement, outline } from './outline';
export { parse, parsed } from './parser/parse';
export * from './placeholders';
export { isRunner, type RunnerLine, type RunnerScript, readRunner } from './runner';
export { soleSelect } from './sole-select';
export { type Batch, splitBatches } from './syntax/batches';
export { RESERVED } from './syntax/keywords';
export { nameKey } from './syntax/lexemes';
export { isSystemProcedure } from './syntax/names';
export { isOddSpace, mayHoldNearMiss, type NearMiss, nearMisses } from './syntax/near-misses';
export { bracketed, literal, nameParts, quotedAsNeeded } from './syntax/quoting';
export { codeOnly, eachRegion, nextRegion, type Region, regionAt, regionFinder } from './syntax/regions';
export { sqlcmdUses } from './syntax/sqlcmd';
export { SQLCMD_VARIABLE, Tokens } from './syntax/tokens';
export { UNKNOWN } from './syntax/unknown';
export * from './tree';
