// Paths as a shell passes them on.
import { type Command, InvalidArgumentError } from 'commander';

const PLACEHOLDER = /^(dir|file|dag-file|path)$/;

/** Checks each argument that the help calls a path. */
export function checkPaths(program: Command): void {
  for (const { registeredArguments, options } of program.commands) {
    const paths = [
      ...registeredArguments.filter((argument) => PLACEHOLDER.test(argument.name())),
      ...options.filter(({ flags }) => PLACEHOLDER.test(/<(.*)>/.exec(flags)?.[1] ?? '')),
    ];
    for (const one of paths) one.argParser(typedPath);
  }
}

function typedPath(typed: string): string {
  // A script's variable that isn't set would otherwise stand for the working directory.
  if (typed === '') throw new InvalidArgumentError('A path must not be empty. The working directory is a dot.');
  return process.platform === 'win32' ? withoutStrayQuote(typed) : typed;
}

/** In `"my folder\"`, as a shell completes it, the backslash escapes the quote. No name on Windows has a quote. */
function withoutStrayQuote(typed: string): string {
  const closed = typed.replace(/"$/, '\\');
  if (!closed.includes('"')) return closed;
  throw new InvalidArgumentError('Leave out the backslash before its closing quote, which took in what follows.');
}
