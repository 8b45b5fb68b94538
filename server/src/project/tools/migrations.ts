// Flyway, DbUp and their kin, which run scripts in the order of their names and keep others to undo them.
import { baseName, compareText, groupBy, listed, parentOf, startOf } from '../../base';
import { compareOrdinals, type Ordinal } from '../files/ordinals';
import { itemsOf } from './msbuild';
import { below, type Conventions, having, type ToolFolder } from './tool';
import { UNDO_FOLDER } from './undo';

const FLYWAY_NAME = /^(?:([VUB])(\d+(?:[._]\d+)*)|(R))__/;
const FLYWAY_CALLBACK =
  /^((?:before|after)(?:Each)?(?:Migrate|Repeatables|Versioned|Undo|Clean|Info|Validate|Baseline|Repair|Connect|CreateSchema)[A-Za-z]*)(?:__.*)?\.sql$/;

export function flyway({ scripts, sqlFiles, projectFiles, traits }: ToolFolder): Conventions[] {
  const named = scripts.flatMap((file) => {
    const [, letter, digits = '0', repeatable] = FLYWAY_NAME.exec(baseName(file)) ?? [];
    const kind = letter ?? repeatable;
    return kind ? { file, kind, version: versionOf(digits) } : [];
  });
  if (!named.length) return [];
  const filesOf = (wanted: string): string[] => named.flatMap(({ file, kind }) => (kind === wanted ? file : []));
  const names = new Set(sqlFiles.map(baseName));
  // Alone, U1__users.sql is a name like any other.
  const isFlyway =
    [...names].some((name) => /^[VR]/.test(name) && FLYWAY_NAME.test(name)) ||
    projectFiles.some((file) => /^flyway\./i.test(baseName(file)));
  const undo = filesOf('U').filter((file) => isFlyway || UNDO_FOLDER.test(file));
  const why = "it is Flyway's undo script";
  const neverRun = [
    { files: undo.filter((file) => names.has(`V${baseName(file).slice(1)}`)), why },
    { files: undo, why, doubt: 'Flyway takes these for undo scripts' },
    {
      files: isFlyway ? filesOf('B') : [],
      why: "it is Flyway's baseline, which repeats the versioned scripts",
      doubt: 'Flyway takes these for baselines, which repeat the versioned scripts',
    },
  ];
  const versioned = named.filter(({ kind }) => kind === 'V');
  if (!versioned[0]) return [{ leftOut: neverRun }];

  const callbacks = groupBy(scripts, (file) => FLYWAY_CALLBACK.exec(baseName(file))?.[1]);
  const hooks = (...events: string[]): string[] => events.flatMap((event) => callbacks.get(event) ?? []);
  const [first, middle, last] = [
    hooks('beforeMigrate'),
    hooks('afterVersioned', 'beforeRepeatables'),
    hooks('afterMigrateApplied', 'afterMigrate'),
  ];
  const run = [...first, ...filesOf('V'), ...middle, ...filesOf('R'), ...last];
  const otherHooks = [...callbacks]
    .flatMap(([event, files]) => (event ? files : []))
    .filter((file) => !run.includes(file));
  const leftOut = [
    ...neverRun,
    {
      files: otherHooks,
      why: "it is one of Flyway's callbacks",
      doubt: 'Flyway runs these on events that a DAG lacks',
    },
  ];
  // Flyway refuses a version twice, so such folders are separate histories.
  const folders = groupBy(versioned, ({ version }) => version.numbers.join());
  const areSeparate = [...folders.values()].some((alike) => groupBy(alike, ({ file }) => parentOf(file)).size > 1);
  const sorted = versioned.toSorted((a, b) => compareOrdinals(a.version, b.version));
  const steps = [
    ...first.map((file) => [file]),
    ...[...groupBy(sorted, ({ version }) => version.numbers.join()).values()].map((alike) =>
      alike.map(({ file }) => file),
    ),
    ...[...middle, ...filesOf('R').sort((a, b) => compareText(descriptionOf(a), descriptionOf(b))), ...last].map(
      (file) => [file],
    ),
  ];
  const histories = areSeparate ? [...new Set(run.map(parentOf))] : [undefined];
  const orders = histories.map((folder) =>
    inOrder(
      'Flyway',
      steps.map((files) => files.filter((file) => folder === undefined || parentOf(file) === folder)),
    ),
  );
  const message = `These Flyway migrations use placeholders such as \${name}, which only Flyway fills in. Declare each under 'params', and write {{ params.name }}.`;
  const withPlaceholders = having('flywayPlaceholder', run, traits);
  const refusal = { tool: 'Flyway', at: startOf(withPlaceholders[0] ?? ''), files: run, message };
  // A single file's own error says the same, in its place.
  return [{ leftOut, orders, refusal: withPlaceholders.length > 1 ? refusal : undefined }];
}

/** Its program may run folders in any order, but within one it goes by name, letter for letter. */
export function dbUp({ scripts, sqlFiles, projectFiles, traits, text }: ToolFolder): Conventions[] {
  const usesDbUp = (file: string): boolean => /\.(cs|fs|vb)proj$/i.test(file) && /Include="dbup\b/i.test(text(file));
  return projectFiles.filter(usesDbUp).map((project) => {
    const folder = parentOf(project);
    const own = below(folder, scripts);
    const undone = own.filter((file) => UNDO_FOLDER.test(file.slice(folder.length)));
    const omitted = omittedBy(project, text(project), below(folder, sqlFiles));
    const unrun = new Set([...undone, ...omitted]);
    const files = own.filter((file) => !unrun.has(file));
    const folders = [...new Set(files.map(parentOf))];
    const message =
      folders.length > 1
        ? `This is a DbUp project, and only its program knows the order of ${listed(folders.map((one) => one || '.'))}. Give that order with 'flow'.`
        : "This is a DbUp project, whose variables such as $name$ only its program fills in. Declare each under 'params', and write {{ params.name }}.";
    const isUnfit = folders.length > 1 || having('dbUpVariable', files, traits).length > 0;
    return {
      leftOut: [
        { files: undone, why: "it is DbUp's undo script" },
        {
          files: own.filter((file) => omitted.has(file)),
          why: `${baseName(project)} doesn't embed it`,
          doubt: `The DbUp project ${baseName(project)} doesn't embed these`,
        },
      ],
      orders: [...groupBy(files, parentOf).values()].map((alike) =>
        inOrder(
          'DbUp',
          alike.sort(compareText).map((file) => [file]),
        ),
      ),
      refusal: isUnfit ? { tool: 'DbUp', at: startOf(project), files, message } : undefined,
    };
  });
}

/** A project that embeds none of its scripts reads them from the disk, as it may those that it has as content. */
function omittedBy(project: string, text: string, files: string[]): Set<string> {
  const items = itemsOf(project, text, files);
  const embeds = items.some((item) => item.kind === 'EmbeddedResource Include' && item.files.length);
  const omitted = new Set(embeds ? files : []);
  for (const { kind, files } of items) {
    if (kind === 'EmbeddedResource Remove') for (const file of files) omitted.add(file);
    if (kind === 'EmbeddedResource Include') for (const file of files) omitted.delete(file);
  }
  for (const { kind, files } of items)
    if (kind === 'Content Include' && !embeds) for (const file of files) omitted.delete(file);
  return omitted;
}

export function sqitch({ scripts, projectFiles }: ToolFolder): Conventions[] {
  return projectFiles
    .filter((file) => /^sqitch\./i.test(baseName(file)))
    .map((project) => {
      const within = (name: string): string[] => below(project.replace(/[^/]*$/, name), scripts);
      const message = "This is a Sqitch project, whose plan isn't read. Give the order of its changes with 'flow'.";
      return {
        leftOut: [{ files: within('revert'), why: "it is Sqitch's revert script" }],
        refusal: { tool: 'Sqitch', at: startOf(project), files: [...within('deploy'), ...within('verify')], message },
      };
    });
}

function inOrder(tool: string, steps: string[][]): NonNullable<Conventions['orders']>[number] {
  return { kind: 'numbered', by: tool, steps: steps.map((files) => ({ files, at: startOf(files[0] ?? '') })) };
}

/** 1 and 1.0 are one version. */
function versionOf(digits: string): Ordinal {
  const numbers = digits.split(/[._]/).map(BigInt);
  while (numbers.at(-1) === 0n) numbers.pop();
  return { series: '', numbers, letter: '' };
}

function descriptionOf(file: string): string {
  return baseName(file).slice('R__'.length, -'.sql'.length).replaceAll('_', ' ');
}
