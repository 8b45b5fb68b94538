// Generated templates, rendered by us and by real Airflow. SQLDAG_SEED and SQLDAG_TEMPLATES try others, and more.
import path from 'node:path';
import { expect, test } from 'vitest';
import { OPERATOR_FILES } from '../../server/src/airflow/operators';
import { AIRFLOW_VERSIONS, airflowPython, airflowVariables, execute } from '../support/airflow';
import { folderWith } from '../support/cli';
import { compare, settingsOf } from './differential/compare';
import { generate } from './differential/generate';

const SEED = process.env.SQLDAG_SEED ?? '1';
const TEMPLATES = Number(process.env.SQLDAG_TEMPLATES ?? 2000);

test.for(AIRFLOW_VERSIONS)('renders as Airflow %s does, or says that it cannot', async (release, { skip }) => {
  const python = (await airflowPython(release)) ?? skip();
  const groups = settingsOf(release).map((setting) => ({
    setting,
    cases: generate(`${SEED} ${release} ${setting.name}`, Math.round(TEMPLATES * setting.share)),
  }));
  const lines = groups.flatMap(({ setting, cases }) => [setting, ...cases]).map((line) => JSON.stringify(line));
  const home = folderWith({ 'cases.jsonl': lines.join('\n'), ...Object.fromEntries(OPERATOR_FILES) });
  const script = path.join(import.meta.dirname, 'differential.py');
  const { status, stdout, stderr } = await execute(python, [script, path.join(home, 'cases.jsonl')], {
    env: airflowVariables(home),
  });
  expect(status, stderr).toBe(0);

  const results = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(results).toHaveLength(lines.length - groups.length);
  const compared = groups.flatMap(({ setting, cases }) =>
    compare(release, setting, cases, results.splice(0, cases.length)),
  );
  const judged = (verdict: string) => compared.filter((it) => it.verdict === verdict);
  const counts = ['same', 'both fail', 'refused', 'different'].map((verdict) => `${judged(verdict).length} ${verdict}`);
  console.info(`Airflow ${release}, seed ${SEED}: ${counts.join(', ')}`);

  expect(
    judged('different')
      .sort((a, b) => a.template.length - b.template.length)
      .slice(0, 10),
  ).toEqual([]);
  // Neither refusing nor a grammar that writes only mistakes may pass.
  expect(judged('refused').length / compared.length).toBeLessThan(0.04);
  expect(judged('same').length / compared.length).toBeGreaterThan(0.75);
});
