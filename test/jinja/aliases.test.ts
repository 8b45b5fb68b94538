import { describe, expect, test } from 'vitest';
import { airflowSource, parseTemplate, render } from '../../server/src/jinja';
import { CONTEXT, MAIN, outcome } from './support';

const resolveTask = (name: string) => (name === 'watermark' ? 'extract.watermark' : undefined);

describe('<< >>', () => {
  test.each([
    ["N'<< params.env >>'", "N'prod'", "N'{{ params.env }}'"],
    ['t_<<params.env>>_old', 't_prod_old', 't_{{ params.env }}_old'],
    ["'{<< params.env >>}'", "'{prod}'", "'{{ '{' }}{{ params.env }}}'"],
    ['{% if true %}<< params.zero >>{% endif %}', '0', '{% if true %}{{ params.zero }}{% endif %}'],
  ])('%s is an alias', (text, expected, shipped) => {
    expect(airflowSource(parseTemplate(text), resolveTask)).toBe(shipped);
    expect([outcome(text), outcome(shipped)]).toEqual([{ expected }, { expected }]);
  });

  test.each([
    '1 << 4 >> 2',
    "PRINT '<<< ds >>>'",
    "PRINT '<< DONE >>'",
    '<< ds\n>>',
    '{% raw %}<< ds >>{% endraw %}',
    "{{ '<< ds >>' }}",
    '{# << ds >> #}',
  ])('%j is none, and no near miss', (text) => {
    const template = parseTemplate(text);
    expect([template.aliases, template.nearMisses, airflowSource(template, resolveTask)]).toEqual([[], [], text]);
  });

  test.each([
    ['<< runid >>', { name: 'runid', suggestion: 'run_id', couldBeShift: false }],
    ['<< param.env >>', { name: 'param.env', suggestion: 'params.env', couldBeShift: false }],
    ['<< ds | upper >>', { name: 'ds | upper', couldBeShift: false }],
    ['SELECT f << ds >> 2', { name: 'ds', couldBeShift: true }],
  ])('%s is a near miss', (text, miss) => {
    expect(parseTemplate(text).nearMisses).toMatchObject([miss]);
  });

  test.each(['SELECT << ds >> AS d', "PRINT 'day << ds >> 2'", '-- day << ds >> 2'])('%s is no shift', (text) => {
    expect(parseTemplate(text)).toMatchObject({ aliases: [{}], nearMisses: [] });
  });
});

describe('the source for Airflow', () => {
  const header = '/* ---\r\ndoc: {{ x }}\r\n*/';

  test.each([
    [`${header}\r\nSELECT << params.zero >>\r\n`, { headerEnd: header.length }, '\n\n\nSELECT 0'],
    ["LIKE '{%' + '{#,0}' + '{{{1}}}'\n", { plain: true }, "LIKE '{%' + '{#,0}' + '{{{1}}}'"],
  ])('of %j renders as the file does, on the same lines', (text, options, expected) => {
    const template = parseTemplate(text, options);
    expect(render(MAIN, CONTEXT, { template: () => template, resolveTask }).sql).toBe(expected);
    expect(outcome(airflowSource(template, resolveTask))).toEqual({ expected });
  });

  test.each([
    ["ti.xcom_pull('watermark')", "ti.xcom_pull('extract.watermark')"],
    ['ti.xcom_pull(task_ids=["watermark", "b"])', 'ti.xcom_pull(task_ids=["extract.watermark", "b"])'],
    ["ti.xcom_pull('b', key='watermark')", "ti.xcom_pull('b', key='watermark')"],
    ["ti.xcom_pull('watermark', dag_id='other')", "ti.xcom_pull('watermark', dag_id='other')"],
  ])('has %s as %s', (written, shipped) => {
    expect(airflowSource(parseTemplate(`{{ ${written} }}`), resolveTask)).toBe(`{{ ${shipped} }}`);
  });
});
