/** The text of each module of a Python package, by file name. scripts/bundling.mjs reads them. */
declare module '*/__init__.py?package' {
  const modules: { '__init__.py': string } & Record<string, string>;
  export default modules;
}
