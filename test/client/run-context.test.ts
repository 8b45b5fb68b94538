import { expect, test } from 'vitest';
import { selectedEnvironment } from '../../client/src/run-context/environment';
import { createContextStorage } from '../../client/src/run-context/storage';
import { createContextStore } from '../../client/src/run-context/store';

const BLANK = { runId: 'first', logicalDate: '2025-01-01T00:00:00+00:00', params: {}, variables: {}, xcoms: {} };

function editorStorage() {
  const [state, secrets] = [new Map(), new Map()];
  const storage = createContextStorage({
    workspaceState: { get: (key) => state.get(key), update: async (key, value) => state.set(key, value) },
    secrets: {
      get: async (key) => secrets.get(key),
      store: async (key, value) => secrets.set(key, value),
      delete: async (key) => secrets.delete(key),
    },
  });
  return { state, secrets, storage };
}

test('secret-like values come back, and are never in the workspace state', async () => {
  const { state, secrets, storage } = editorStorage();
  const context = {
    ...BLANK,
    environment: 'dev',
    params: { p: '1.0', api_token: '"hunter5"' },
    variables: { days: '90', db_password: 'hunter"2', login: '{"api_key": "hunter3"}' },
    xcoms: {
      plain: { return_value: '[{"id": 42}]' },
      echo: { return_value: '[{"text": "is hunter\\"2"}]' },
      quoted: { return_value: '"is hunter5"' },
      named: { token: '"hunter4"' },
    },
  };
  await storage.save('/p', context);
  expect(await storage.load('/p')).toEqual(context);
  expect([...state.values()]).toMatchObject([{ version: 1, context: { variables: { days: '90' } } }]);
  expect(JSON.stringify([...state])).not.toContain('hunter');

  await storage.save('/p', BLANK);
  expect(secrets.size).toBe(0);
});

test('a secret param that an earlier version stored in clear moves to the secret storage', async () => {
  const { state, secrets, storage } = editorStorage();
  const key = JSON.stringify(['runContext', '/p']);
  const context = { ...BLANK, params: { password: '"hunter2"' } };
  state.set(key, { version: 1, hasSecrets: true, context });
  secrets.set(key, JSON.stringify({ variables: { token: 'hunter3' }, xcoms: {} }));
  const keeper = createContextStore(
    storage,
    async () => BLANK,
    () => {},
  );
  const whole = { ...context, variables: { token: 'hunter3' } };
  expect([await keeper.get('/p'), await storage.load('/p')]).toEqual([whole, whole]);
  expect(JSON.stringify([...state])).not.toContain('hunter');

  await keeper.move('/p', '/q', (same) => same);
  expect([await storage.load('/p'), await storage.load('/q'), secrets.size]).toEqual([undefined, whole, 1]);
});

test('a huge XCom is not stored', async () => {
  const { storage } = editorStorage();
  const small = { return_value: '1' };
  await storage.save('/p', { ...BLANK, xcoms: { small, huge: { return_value: `"${'x'.repeat(200_000)}"` } } });
  expect((await storage.load('/p')).xcoms).toEqual({ small });
});

test('a form of another version is not read', async () => {
  const { state, storage } = editorStorage();
  await storage.save('/p', BLANK);
  for (const stored of state.values()) stored.version = 2;
  expect(await storage.load('/p')).toBeUndefined();
});

test('callers that overlap share one run id, and no change is lost to another or to a failure', async () => {
  const { storage } = editorStorage();
  let count = 0;
  const newKeeper = () =>
    createContextStore(
      storage,
      async () => ({ ...BLANK, runId: `run${++count}` }),
      () => {},
    );
  const keeper = newKeeper();
  const withParam = (name) => async (context) => ({ ...context, params: { ...context.params, [name]: '1' } });
  const outcomes = await Promise.allSettled([
    keeper.update('/p', withParam('a')),
    keeper.update('/p', () => Promise.reject(new Error('the server stopped'))),
    keeper.update('/p', withParam('b')),
  ]);
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(await newKeeper().get('/p')).toMatchObject({ runId: 'run1', params: { a: '1', b: '1' } });
  expect((await keeper.get('/other')).runId).toBe('run2');
});

test('no environment stands in for one that left the manifest', () => {
  const pipeline = { environments: [{ name: 'prod' }] };
  expect(selectedEnvironment(pipeline, BLANK)).toEqual({ environment: { name: 'prod' } });
  expect(selectedEnvironment(pipeline, { ...BLANK, environment: 'dev' })).toEqual({ missing: 'dev' });
});
