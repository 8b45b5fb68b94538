import { describe, expect, test } from 'vitest';
import { contextOf, outcomeIn } from './context-support';
import { caseFile } from './support';

// What Airflow 2.7.3 and 3.3.2 rendered for context.json.
const RECORDED = JSON.parse(caseFile('jinja/versions.json'));

describe.each(['2.7', '3.3'])('as in Airflow %s', (release) => {
  test.each(RECORDED)('$template', (recorded) => {
    expect(outcomeIn(contextOf(release), recorded.template)).toMatchObject(recorded[release]);
  });
});

test.each([
  ['3.1', 'macros.datetime.now()', 'datetime.now()'],
  ['3.1', 'logical_date.diff_for_humans()', 'The difference from now'],
  ['3.1', 'macros.datetime(2024, 1, 1).timestamp()', 'A datetime with no time zone'],
  ['3.1', "logical_date.strftime('%s')", "'%s'"],
  ['3.1', "logical_date.format('MMMM', locale='de')", 'A locale other than English'],
  ['3.1', "logical_date.in_tz('local')", "'local'"],
  ['3.1', "logical_date.in_tz('Asia/Dubai').tzname()", 'Asia/Dubai'],
  ['3.1', "logical_date.in_tz('Europe/Berlin').replace(year=2040)", 'after 2037'],
  ['3.1', "logical_date.astimezone(macros.dateutil.tz.gettz('Europe/Berlin'))", 'use in_timezone()'],
  ['3.1', "macros.dateutil.parser.parse('1/2/24')", 'only ISO 8601'],
  ['3.1', 'macros.dateutil.rrule', 'dateutil.rrule'],
  ['3.1', "(logical_date.in_tz('CET') - logical_date.in_tz('CET').add(days=1)).in_words()", 'that the clocks shorten'],
  ['2.7', "logical_date.in_tz('America/Mexico_City')", 'its rules of 2020'],
])("in Airflow %s, %s can't be previewed", (release, expression, construct) => {
  expect(outcomeIn(contextOf(release), `{{ ${expression} }}`)).toEqual({
    error: 'unfaithful',
    message: expect.stringContaining(construct),
  });
});

test('a range of dates with no end stops at a cap', () => {
  const template = "{% for day in (data_interval_end - logical_date).range('days', 0) %}{% endfor %}";
  expect(outcomeIn(contextOf('3.1'), template).error).toBe('limit');
});
