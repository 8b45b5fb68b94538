import type { Rules } from './generate';

export const EXPRESSION_RULES: Rules = {
  any: {
    leaves: `$str ¦ $int ¦ $float ¦ $list ¦ $dict ¦ $bool ¦ none ¦ params.cutoff ¦ params.nope ¦ (1,) ¦ ('a', 2.0)`,
    branches: `$str ¦ $number ¦ $list ¦ $dict ¦ $bool ¦ ($any or $any) ¦ ($any and $any) ¦ ($any if $bool else $any)
      ($any if $bool) ¦ ($any | default($any)) ¦ ($any | d($any, true)) ¦ $dict.get($key) ¦ $dict.get($key, $any)
      $dict[$key] ¦ $list[$small] ¦ ($list | first) ¦ ($list | last) ¦ ($any, $any) ¦ ($str | attr('nope'))
      $str.partition($piece) ¦ $str.rpartition($piece) ¦ ($rows | max(attribute='priority')) ¦ $rows[$small].name
      $dict.items() ¦ $dict.keys() ¦ $dict.values() ¦ range($small) ¦ $list.pop() ¦ $dict.setdefault($key, $any)`,
  },
  small: { leaves: '0 ¦ 1 ¦ 1 ¦ 2 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 5' },
  width: { leaves: '0 ¦ 1 ¦ 4 ¦ 7 ¦ 10 ¦ 15' },
  int: {
    leaves: `0 ¦ 1 ¦ 2 ¦ 7 ¦ 12 ¦ 100 ¦ (-3) ¦ 1_000 ¦ 0x1F ¦ params.batch_size ¦ params.lookback ¦ params.zero
      params.big_id ¦ params.ids[0] ¦ var.json.etl.limit ¦ ti.try_number`,
    branches: `($int + $int) ¦ ($int - $int * $int) ¦ ($int // $int) ¦ ($int % $int) ¦ ($int ** 2) ¦ (-$int)
      ($int * $int // 2) ¦ ($str | length) ¦ ($list | count) ¦ ($ints | sum) ¦ ($ints | max) ¦ ($ints | min)
      ($numeral | int) ¦ ($numeral | int(-1)) ¦ ($numeral | int(base=16)) ¦ ($float | int) ¦ ($int | abs) ¦ ($bool | int)
      $str.find($piece) ¦ $str.rfind($piece) ¦ $str.count($piece) ¦ $str.index($piece) ¦ ($str | wordcount)
      $words.index($key) ¦ $list.count($any) ¦ ($rows | sum(attribute='priority', start=$int)) ¦ ($int | round(-1))
      ($bool + $bool) ¦ $int.bit_length()`,
  },
  float: {
    leaves: '0.5 ¦ 2.5 ¦ 1.0 ¦ 2.675 ¦ 1e3 ¦ 1e16 ¦ 1.5e-5 ¦ (-0.25) ¦ 1234567.891 ¦ params.rate ¦ params.factor',
    branches: `($number / $number) ¦ ($float * $number) ¦ ($float + $number) ¦ ($number // $float) ¦ ($number % $float)
      ($float | round) ¦ ($float | round($small)) ¦ ($number | round($small, 'floor')) ¦ ($float | round(1, 'ceil'))
      ($numeral | float) ¦ ($int | float) ¦ ($float | abs) ¦ (2 ** -$width)`,
  },
  number: { leaves: '$int ¦ $float' },
  numeral: {
    leaves: `'12' ¦ ' 7 ' ¦ '3.9' ¦ '1e2' ¦ '0x1f' ¦ '1_0' ¦ '-4' ¦ '1,5' ¦ 'abc' ¦ '' ¦ var.value.retention_days`,
  },
  piece: { leaves: `',' ¦ ' ' ¦ 'e' ¦ 'o' ¦ '_' ¦ "'" ¦ 'Or' ¦ ', ' ¦ '' ¦ '-'` },
  key: { leaves: `'OrderId' ¦ 'Amount' ¦ 'name' ¦ 'region' ¦ '2023' ¦ 'a' ¦ 'EU' ¦ 'items'` },
  str: {
    leaves: String.raw`'dbo' ¦ "it's" ¦ 'a "b" c' ¦ '' ¦ '  two  words ' ¦ 'C:\\etl\\new' ¦ 'x\ny\n\nz\n' ¦ 'a\tb' ¦ 'a]b' ¦ '50%'
      'Straße İ ǆ' ¦ '\u00e9😀' ¦ '<b>R&D</b>' ¦ 'order_line-item id' ¦ '007' ¦ ('a' 'b') ¦ params.table ¦ params.customer
      params.city ¦ params.csv ¦ params['schema'] ¦ params.blank ¦ params.nested_template ¦ run_id ¦ var.value.dw_db
      dag_run.conf.get('region', 'all') ¦ task.task_id`,
    branches: `($str ~ $any) ¦ ($str + $str) ¦ ($str * $small) ¦ $str[$small] ¦ $str[$small:] ¦ $str[:$small] ¦ $str[::-1]
      $str[$small:$width:2] ¦ ($str | $textFilter) ¦ ($str | $textFilter) ¦ ($str | $textFilter) ¦ ($any | $textFilter)
      $str.$textMethod ¦ $str.$textMethod ¦ $str.$textMethod ¦ ($list | join($piece)) ¦ $piece.join($words)
      ($rows | join(', ', attribute='name')) ¦ ($any | string) ¦ ($any | tojson) ¦ ($any | tojson(indent=2)) ¦ ($any | pprint)
      ($any | sql) ¦ ($str | ident) ¦ ($number | filesizeformat) ¦ ($dict | urlencode) ¦ (dict(a=$any, b=$str) | xmlattr) ¦ ($dict | xmlattr)
      ('%s, %r' % ($any, $any)) ¦ ('$percent' % $number) ¦ ('$percent' | format($number)) ¦ ('%-8s|%.2s' % ($str, $str))
      ('%(a)s' % {'a': $any}) ¦ '{} {!r}'.format($any, $any) ¦ '{:$spec}'.format($number) ¦ '{0:>8}|{0:*^9.3}'.format($str)
      '{a}{{}}{b[0]}'.format(a=$any, b=$list) ¦ ($str if $bool else $str) ¦ macros.json.dumps($any$dumpOption)`,
  },
  dumpOption: { leaves: `∅ ¦ ∅ ¦ , indent=2 ¦ , sort_keys=true ¦ , ensure_ascii=false ¦ , separators=(',', ':')` },
  percent: { leaves: '%d ¦ %05d ¦ %+d ¦ %.2f ¦ %8.3f ¦ %e ¦ %g ¦ %x ¦ %s%% ¦ %-5d| ¦ %.0f' },
  spec: { leaves: 'd ¦ 03d ¦ , ¦ ,.2f ¦ .1% ¦ >8 ¦ +.3e ¦ .3g ¦ #x ¦ _ ¦ 08.2f ¦ .3 ¦ b ¦ =+7' },
  textFilter: {
    leaves: `upper ¦ lower ¦ title ¦ capitalize ¦ trim ¦ trim($piece) ¦ replace($piece, $piece) ¦ replace($piece, '#', 1)
      center($width) ¦ indent ¦ indent(2, true) ¦ indent('> ', blank=true) ¦ truncate($width) ¦ truncate(6, true, '~', 0)
      wordwrap(5) ¦ striptags ¦ e ¦ forceescape ¦ safe ¦ urlencode ¦ reverse ¦ string ¦ first ¦ default('x', true)`,
  },
  textMethod: {
    leaves: `upper() ¦ lower() ¦ title() ¦ capitalize() ¦ swapcase() ¦ casefold() ¦ strip() ¦ lstrip($piece) ¦ rstrip($piece)
      replace($piece, $piece) ¦ replace($piece, '', 1) ¦ zfill($width) ¦ ljust($width, '.') ¦ rjust($width) ¦ center($width, '*')
      removeprefix('d') ¦ removesuffix('s') ¦ expandtabs(4)`,
  },
  words: {
    leaves: `params.columns ¦ params.regions ¦ params['keys'] ¦ ['b', 'A', 'a', 'B'] ¦ [] ¦ var.json.etl.tables`,
    branches: `$str.split($piece) ¦ $str.split() ¦ $str.rsplit($piece, 1) ¦ $str.splitlines() ¦ ($str | list) ¦ ($dict | list)
      ($words | map('upper') | list) ¦ ($words | map('replace', $piece, '_') | list) ¦ ($words | sort) ¦ ($words + $words)
      ($words | sort(case_sensitive=true, reverse=$bool)) ¦ ($words | unique | list) ¦ ($words | reject('in', $words) | list)
      ($rows | map(attribute='name') | list) ¦ ($words | select('ne', $key) | list) ¦ [$str, $str] ¦ ($list | map('string') | list)`,
  },
  ints: {
    leaves: `params.ids ¦ params.no_ids ¦ [3, 1, 2, 3] ¦ (range(4) | list) ¦ ti.xcom_pull(task_ids='pick_ids')`,
    branches: `(range($small, $width, 2) | list) ¦ ($ints | select('odd') | list) ¦ ($ints | reject('gt', $int) | list)
      ($ints | sort) ¦ ($ints * 2) ¦ [$int, $int,] ¦ ($words | map('length') | list) ¦ ($ints | select('divisibleby', 2) | list)`,
  },
  rows: {
    leaves: 'params.sources',
    branches: `($rows | selectattr('active') | list) ¦ ($rows | rejectattr('db', 'equalto', 'Shop') | list)
      ($rows | sort(attribute='db,priority', reverse=$bool)) ¦ ($rows | unique(attribute='db') | list)`,
  },
  list: {
    leaves: `$words ¦ $ints ¦ [1, 'a', none, 2.0, true]`,
    branches: `$words ¦ $words ¦ $ints ¦ $rows ¦ [$any, $any] ¦ $list[$small:] ¦ $list[::$small] ¦ ($list | reverse | list)
      ($list | batch(2) | list) ¦ ($list | batch(2, $any) | list) ¦ ($list | slice(2) | list) ¦ ($list | select | list)
      ($dict | dictsort) ¦ ($dict | dictsort(by='value', reverse=true)) ¦ ($dict | items | list) ¦ ($dict.values() | list)
      ($rows | groupby('db')) ¦ ($rows | map(attribute='nope', default=$any) | list) ¦ ($list + $list) ¦ $list.copy()`,
  },
  dict: {
    leaves: `params.types ¦ params.by_year ¦ params.no_opts ¦ params.sources[1] ¦ dag_run.conf ¦ var.json.etl ¦ {'a': 1}`,
    branches: `{$key: $any, $key: $any} ¦ {$int: $str, 1.0: {'a': {}}} ¦ dict(a=$any, b=$any) ¦ dict($dict, a=$any) ¦ $dict.copy()`,
  },
  bool: {
    leaves: 'true ¦ False ¦ params.full_load ¦ params.audit ¦ (params.nope is defined)',
    branches: `($any == $any) ¦ ($number $order $number) ¦ ($str $order $str) ¦ ($ints $order $ints) ¦ ($int < $int <= $int)
      (not $any) ¦ (not $int == $int) ¦ ($bool and $bool or $bool) ¦ ($piece in $str) ¦ ($any in $list) ¦ ($key not in $dict)
      ($any is $test) ¦ ($any is not $test) ¦ ($int is $numberTest) ¦ $str.startswith($piece) ¦ $str.endswith(('s', 'o'))
      $str.$textTest() ¦ $float.is_integer()`,
  },
  order: { leaves: '< ¦ <= ¦ > ¦ >= ¦ == ¦ !=' },
  test: {
    leaves: `defined ¦ undefined ¦ none ¦ string ¦ number ¦ integer ¦ float ¦ boolean ¦ true ¦ false ¦ mapping ¦ iterable
      sequence ¦ callable ¦ lower ¦ upper ¦ escaped ¦ sameas none ¦ eq 1 ¦ in [1, 'dbo']`,
  },
  numberTest: { leaves: 'odd ¦ even ¦ divisibleby 3 ¦ divisibleby(2) ¦ ge 7 ¦ lessthan(2)' },
  textTest: {
    leaves: 'isdigit ¦ isalpha ¦ isalnum ¦ isspace ¦ islower ¦ isupper ¦ istitle ¦ isnumeric ¦ isidentifier',
  },
};
