// A `?raw` import is the file's text, in the build (scripts/build.mjs) and under vitest.
declare module '*?raw' {
  const text: string;
  export default text;
}
