import type { Rules } from './generate';

export const STATEMENT_RULES: Rules = {
  script: {
    leaves: `$variables$body$end ¦ $variables$body$body$end ¦ $variables$body$text$fileUse$body$end
      $variables{% extends 'base.sql' %}$text{% block one %}$body{{ super() }}{% endblock %}$end`,
  },
  variables: { leaves: `{% set x = $int %}{% set y = $str %} ¦ {% set x, y = 1, 'y' %}⏎` },
  end: { leaves: '∅ ¦ ⏎ ¦ ⏎⏎ ¦ ␍⏎ ¦ ;' },
  text: {
    leaves: `∅ ¦ ␣ ¦ ⏎ ¦ ⏎␣␣ ¦ ␣␍⏎⇥ ¦ SELECT␣ ¦ , ¦ ⏎GO⏎ ¦ -- note⏎ ¦ N'é' ¦ ␣{ a }␣ ¦ %}␣ ¦ #} ¦ 1 << 4 >> 2 ¦ ␍`,
  },
  // The two ends of a tag, with or without whitespace control.
  o: { leaves: '{% ¦ {% ¦ {% ¦ {%- ¦ {%+' },
  c: { leaves: '%}$text ¦ %}$text ¦ %} ¦ -%}$text ¦ +%}$text' },
  name: { leaves: 'x ¦ y' },
  value: { leaves: 'x ¦ y ¦ x ¦ y ¦ $str ¦ $int ¦ $any ¦ (x ~ y) ¦ z | default(0)' },
  body: { leaves: '$text$statement$text', branches: '$statement$text ¦ $text$statement$text$statement' },
  statement: {
    leaves: `{{ $value }} ¦ {{- $value }} ¦ {{ $value -}} ¦ {{$name}} ¦ $o set $name = $value $c ¦ $o set z = $value $c
      {# a {{ note #} ¦ {#- note -#} ¦ $o raw %} {{ x }} $o endraw $c`,
    branches: `{{ $value }} ¦ $o set $name = $value $c{{ $name }}
      $o if $any $c$body$o endif $c ¦ $o if $bool $c$body$o elif $any $c$body$o else $c$body$o endif $c{{ $name }}
      $o for $name in $list $c$body{{ $loop }}$o endfor $c{{ $name }}
      $o for x in $list if $filter $c{{ x }}{{ ', ' if not loop.last }}{{ $loop }}$o else $c$body$o endfor $c
      $o for x, y in $dict.items() $c$body{{ $loop }}$o endfor $c
      $o for x in $ints %}{% set outer = loop %}{% for y in $words $c{{ outer.index }}.{{ $loop }}{% endfor %}{% endfor %}
      $o for x in [1, [2, [3]], $int] recursive $c{{ loop(x) if x is iterable else x ~ '@' ~ loop.depth }}$o endfor $c
      $o for db, rows in $rows | groupby('db') $c{{ db }}={{ rows | map(attribute='name') | join }}$o endfor $c
      $o set $name $c$body$o endset $c{{ $name }} ¦ $o set y | $textFilter $c$body$o endset $c{{ y }}
      $o with $name = $value, z = $value $c$body$o endwith $c{{ $name }} ¦ $o filter $textFilter $c$body$o endfilter $c
      {% set ns = namespace(n=0) %}$o for x in $ints $c{% set ns.n = ns.n + x %}$o endfor $c{{ ns.n }}
      {% set seen = [] %}{% for x in $list %}$o do seen.$listChange $c{% endfor %}{{ seen }}
      {% set d = $dict %}$o do d.update($dict) $c{{ d }} ¦ $o do params.ids.$listChange $c{{ params.ids }}
      $o macro m(x, b=$value) $c$body{{ b }}$o endmacro $c{{ m($arguments) }}
      $o macro v(a=1) $c{{ a }}{{ varargs }}{{ kwargs }}$o endmacro $c{{ v($arguments) }}
      $o macro w() $c({{ caller($value) }})$o endmacro $c$o call(x) w() $c$body$o endcall $c
      {% macro r(n) %}{{ n }}{{ r(n - 1) if n > 0 }}{% endmacro %}{{ r($width) | $textFilter }}
      {% set comma = joiner($piece) %}{% set turn = cycler(1, 2) %}{% for x in $list %}{{ comma() }}{{ turn.next() }}{% endfor %}
      $o autoescape $switch $c$body$o endautoescape $c ¦ $o print $value $c ¦ $mistake`,
  },
  switch: { leaves: 'true ¦ false' },
  filter: { leaves: `x ¦ x != 4 ¦ x is string ¦ $bool` },
  loop: {
    leaves: `loop.index ¦ loop.index0 ¦ loop.revindex ¦ loop.revindex0 ¦ loop.first ¦ loop.last ¦ loop.length
      loop.cycle('a', 'b') ¦ loop.previtem | default('-') ¦ loop.nextitem is defined ¦ loop.changed(x)`,
  },
  listChange: { leaves: 'append(x) ¦ append(x) ¦ extend([x, 1]) ¦ insert(0, x) ¦ reverse() ¦ sort() ¦ clear()' },
  arguments: { leaves: `$value ¦ $value ¦ $value, $value ¦ $value, b=$value ¦ x=$value ¦ *[1, 2] ¦ 1, **{'b': 2} ¦ ∅` },
  mistake: {
    leaves: `{{ x ¦ {% if x %} ¦ {% endfor %} ¦ {{ }} ¦ {{ x | nope }} ¦ {% break %} ¦ {{ null }} ¦ {# ¦ {{ y.__class__ }}
      {% if false %}{{ x | nope }}{% endif %} ¦ {% set x.a = 1 %} ¦ {% set a, b = $list %} ¦ {{ 'a }} ¦ {% for x in 1 %}{% endfor %}`,
  },
  fileUse: {
    leaves: `$o include 'part.sql' $c ¦ $o include './part.sql' without context $c ¦ $o include 'no.sql' ignore missing $c
      {% for x in $ints %}$o include ['no.sql', 'part.sql'] $c{% endfor %} ¦ {% include 'no.sql' %}
      $o import 'lib/macros.sql' as lib $c{{ lib.wrap($value) }}{{ lib.top }}
      $o from 'lib/macros.sql' import wrap, top as t with context $c{{ wrap($value) }}{{ t }}`,
  },
  library: {
    leaves: `{% set top = $small %}{% set x, y = 5, 'lib' %}$text$o macro wrap(a) $c[{{ a }}]$body$o endmacro $c$end`,
  },
  layout: {
    leaves: `$text$o block one $c$body$o endblock $c{{ self.one() }}$end
      {% for x in [1, 2] %}$o block one scoped $c{{ x }}$o endblock one $c{% endfor %}$body$end`,
  },
};
