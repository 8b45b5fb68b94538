import { expect, test } from 'vitest';
import { pipelineOf } from '../support/fixture';

test.for([
  ["{% import 'b.sql' as b %}{{ ds }}", ['a', 'c']],
  ["/* sqldag\r\nretries: 1\r\n*/\r\n{{ ds }}\r\n{% if ds %}{%- include 'c.sql' %}{% endif %}", ['a', 'b']],
  ["{% include 'b.sql' %}{{ ds }}{% from 'c.sql' import m %}{{ m() }}", ['a']],
  ["{% include 'b.sql' %}{# {% include 'c.sql' %} #}", ['a', 'c']],
  ["{% raw %}{% include 'b.sql' %}{% endraw %}{{ \"{% include 'c.sql' %}\" }}", ['a', 'b', 'c']],
])('the files that %j loads are no tasks', ([sql, tasks]) => {
  expect([...pipelineOf({ 'a.sql': sql, 'b.sql': '', 'c.sql': '' }).tasks.keys()]).toEqual(tasks);
});
