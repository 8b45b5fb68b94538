/** Stands in a script for text that isn't known, such as a value of the run. It is read as a letter. */
export const UNKNOWN = '\ufffc';
