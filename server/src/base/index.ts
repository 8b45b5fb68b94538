// Spans, diagnostics, collections and queries.

export { Input, untracked } from './answer';
export { COMMON_CODES, type CodeInfo, type CommonCode } from './codes';
export { append, chunked, groupBy, lastIndexAtOrBefore } from './collections';
export { isNumeric } from './column-types';
export {
  type Diagnostic,
  diagnostic,
  type Fix,
  isError,
  misspelling,
  replacement,
  reporter,
  type TextEdit,
} from './diagnostic';
export { withoutEndMark } from './end-of-file';
export { lineAround, lineIndex } from './lines';
export { attached, memoized, once, weaklyMemoized } from './memo';
export { baseName, fileStemOf, insidePath, isAbove, isDeviceName, isWithin, parentOf, whyNotOnWindows } from './paths';
export { ifSame, query, recentQuery } from './query';
export { recordOf } from './record';
export { same } from './same';
export { finished, slicedQuery } from './sliced-query';
export { type FilePosition, type FileSpan, insideQuotes, type Span, startOf } from './span';
export { closestName } from './spelling';
export { causeOf, compareText, counted, listed, messageOf } from './text';
export { withinTimeLimit } from './time-limit';
