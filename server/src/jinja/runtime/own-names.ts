// The team's own macros and filters in one render. Their Python never runs here, so each is a value, a stand-in or unknown.

import { memoized } from '../../base';
import type { Data } from '../data';
import { lookUpGlobal } from '../library/globals';
import { FILTER_TABLE, type OwnFilter, RENAMED } from '../library/library';
import { ALREADY_REPORTED, Problem, unfaithful } from '../problem';
import type { OwnName, OwnNames } from '../types';
import { fromData } from '../values/collections';
import { getAttribute } from '../values/lookup';
import { Facade } from '../values/members';
import { PyObject, type Value } from '../values/value';
import { renderFile, TemplateModule } from './files';
import { FAILED, type Lookup, SharedContext } from './scope';
import type { RenderSession } from './session';
import { execute } from './statements';

/** Gives the session its host's names, and returns the lookup that has them. */
export function withOwnNames(session: RenderSession, given: Lookup): Lookup {
  const { settings } = session.host;
  return settings?.macros.size || settings?.filters.size ? extended(session, settings, given) : given;
}

function extended(session: RenderSession, { macros, filters }: OwnNames, given: Lookup): Lookup {
  const { standIns } = session;
  const moduleAt = memoized((name: string): TemplateModule => {
    const file = session.host.fileNamed?.(name) ?? name;
    if (!session.load(file)) unfaithful('This', `there is no file '${name}' for its stand-in`);
    const module = new TemplateModule(file, new SharedContext(lookUp, true));
    renderFile({ session, execute }, file, module.shared, module.output);
    return module;
  });
  // Like the run's variables, those that are read from them are unknown before a run.
  const knownValue = (own: OwnName): Data | undefined =>
    own.value !== undefined || session.choices || filters.get(own.name) === own
      ? own.value
      : session.context.macros?.get(own.name);
  const dataOf = memoized((own: OwnName) => {
    const [known, { name, standIn }] = [knownValue(own), own];
    return fromData(known === undefined && standIn && 'value' in standIn ? standIn.value : (known ?? null), name);
  });

  function valueFor(own: OwnName): Value {
    const { name, standIn } = own;
    if (knownValue(own) !== undefined) return dataOf(own);
    if (standIn) standIns.names.add(name);
    if (standIn && session.context.standIns) {
      const module = 'file' in standIn ? moduleAt(standIn.file) : undefined;
      const short = name.slice(name.lastIndexOf('.') + 1);
      standIns.isInUse = true;
      // Without a macro of that name, the file stands in for a module or an object.
      return module ? (module.names().includes(short) && module.attribute(short)) || module : dataOf(own);
    }
    if (session.choices) throw ALREADY_REPORTED;
    if (!standIn) unfaithful(`'${name}'`, "only Airflow has it. To see a stand-in, give it a 'preview' in sqldag.yml");
    const advice = "To run with it all the same, give the environment 'stand_ins: true'.";
    throw new Problem('stand_in', `'${name}' has only a stand-in here, so Airflow may send other SQL. ${advice}`);
  }

  const ofPlugins = [...macros.values()].filter(({ name }) => name.startsWith('macros.'));
  const withPlugins = (path: string, airflows?: Value | typeof FAILED): Value => {
    const below = ofPlugins.filter(({ name }) => name.startsWith(`${path}.`));
    const names = [...new Set(below.map(({ name }) => name.slice(path.length + 1).split('.')[0] as string))];
    const whole = macros.get(path);
    const member = (name: string): Value | undefined => {
      const inner = `${path}.${name}`;
      const own = macros.get(inner);
      if (below.some((one) => one.name.startsWith(`${inner}.`))) return withPlugins(inner);
      if (own) return valueFor(own);
      if (airflows === FAILED) throw ALREADY_REPORTED;
      if (airflows) return undefined;
      return whole ? getAttribute(valueFor(whole), name) : unfaithful(`'${inner}'`, 'only Airflow has its plugin');
    };
    return airflows instanceof Facade ? new Extended(airflows, names, member) : new Plugin(path, names, member);
  };

  // As in Airflow, they are globals, so a file that is imported without the context has them too.
  const global = (name: string): Value | undefined => {
    const own = macros.get(name);
    return own ? valueFor(own) : lookUpGlobal(name);
  };
  const lookUp: Lookup = (name) => {
    if (name === 'macros' && ofPlugins.length) return withPlugins(name, given(name));
    return macros.has(name) ? global(name) : given(name);
  };
  const filter: OwnFilter = (name) => {
    const own = filters.get(name);
    if (!own) {
      const ours = RENAMED.get(name);
      const member = ours && filters.has(ours) ? FILTER_TABLE.find(ours) : undefined;
      return member && ((input, args) => member.call(input, args));
    }
    return (input, { positional, keywords }) => {
      const standIn = valueFor(own);
      return standIn instanceof PyObject && standIn.call
        ? standIn.call({ positional: [input, ...positional], keywords })
        : standIn;
    };
  };
  session.global = global;
  session.ownFilter = filter;
  return lookUp;
}

type Member = (name: string) => Value | undefined;

/** Airflow's `macros`, with the plugins that are declared. */
class Extended extends Facade<unknown> {
  constructor(
    { typeName, table, self }: Facade<unknown>,
    private readonly plugins: string[],
    private readonly member: Member,
  ) {
    super(typeName, table, self);
  }

  override names(): string[] {
    return this.plugins;
  }

  override attribute(name: string): Value | undefined {
    return this.plugins.includes(name) ? this.member(name) : super.attribute(name);
  }
}

class Plugin extends PyObject {
  constructor(
    readonly typeName: string,
    private readonly declared: string[],
    override readonly attribute: Member,
  ) {
    super();
  }

  override names(): string[] {
    return this.declared;
  }
}
