import type { Rules } from './generate';

const RELATIVE = 'macros.dateutil.relativedelta';

export const DATE_RULES: Rules = {
  dateUse: {
    leaves: `$pendulum ¦ $pendulum ¦ $pendulum ¦ $pendulum.$pendulumRead ¦ $pendulum.$pendulumRead ¦ $pendulum.$dateRead
      $pendulum.format('$tokens$gap$tokens') ¦ $datetime ¦ $datetime.$datetimeRead ¦ $moment.strftime('$code$gap$code')
      $moment | $dateFilter ¦ $day ¦ $day.$dayRead ¦ $pendulumDay.$dateRead ¦ $delta ¦ $delta.$deltaRead ¦ $dateText
      $interval.$intervalRead ¦ $interval.$intervalRead ¦ $moment $order $moment ¦ $day $order $day ¦ $delta $order $delta
      '{:$code}'.format($moment) ¦ 'at ' ~ $moment ¦ $moment | sql ¦ $oddUse`,
  },
  oddUse: {
    leaves: `[$moment, $day] ¦ [$delta] ¦ $interval ¦ $relative ¦ $moment.time() ¦ $moment.time().strftime('$code')
      '{:$tokens}'.format($moment) ¦ '{:$tokens}'.format($day) ¦ $pendulumDay.format('$tokens') ¦ $moment.tzinfo ¦ $day | $dateFilter
      $interval * 2 ¦ $interval / $delta ¦ $interval // $interval ¦ $delta / $delta ¦ $delta % $delta ¦ $interval $order $delta
      ($interval + $delta).$intervalRead ¦ ($interval / 3).$intervalRead ¦ ($delta - $interval).$deltaRead ¦ $moment - $day ¦ $day - $moment
      [$moment, $moment] | max ¦ $moment == $day ¦ $moment | tojson ¦ $moment + 1 ¦ $dateText | ds ¦ $datetime.$pendulumRead
      $pendulum.diff_for_humans($pendulum) ¦ macros.datetime_diff_for_humans($moment, $moment) ¦ $pendulum.is_same_day($moment)
      ${RELATIVE}.relativedelta($moment, $moment) ¦ ${RELATIVE}.relativedelta($day, $day).months ¦ [$pendulum.day_of_week]
      $pendulum.day_of_week.name ¦ '%02d {:03}'.format($pendulum.day_of_week) % $pendulum.day_of_week ¦ 'MTWTFSS'[$pendulum.day_of_week]
      $pendulum.next(logical_date.day_of_week) ¦ $pendulum.subtract(days=logical_date.day_of_week) ¦ $pendulum.day_of_week is $test
      ($pendulum.add(days=3) - logical_date).range('$step') | map('ds') | first ¦ $moment in $interval
      (logical_date.add(days=3) - logical_date).range('$step', 2) | map('ts') | join(' ')`,
  },
  step: { leaves: 'days ¦ weeks ¦ hours ¦ months' },
  moment: { leaves: '$pendulum ¦ $pendulum ¦ $datetime' },
  count: { leaves: '0 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ 11 ¦ 24 ¦ 30 ¦ 90 ¦ -1 ¦ -1 ¦ -6 ¦ -13 ¦ params.lookback' },
  zone: {
    leaves: `'Europe/Berlin' ¦ 'Europe/Berlin' ¦ 'Europe/Berlin' ¦ 'America/New_York' ¦ 'America/New_York' ¦ 'Europe/London'
      'US/Pacific' ¦ 'Asia/Kolkata' ¦ 'Australia/Sydney' ¦ 'America/Santiago' ¦ 'UTC' ¦ 'CET' ¦ $oddZone`,
  },
  oddZone: {
    leaves: `'EST' ¦ 'PST' ¦ 'utc' ¦ 'europe/berlin' ¦ 'Etc/GMT+5' ¦ 'America/Mexico_City' ¦ 'Mars/Base' ¦ '+02:00' ¦ 2 ¦ -5.5`,
  },
  tzinfo: {
    leaves: `macros.dateutil.tz.gettz($zone) ¦ macros.dateutil.tz.gettz($zone) ¦ dag.timezone ¦ macros.dateutil.tz.UTC
      macros.dateutil.tz.tzoffset('X', -9000) ¦ logical_date.tzinfo`,
  },
  amounts: {
    leaves: `days=$count ¦ days=$count ¦ hours=$count ¦ hours=$count ¦ minutes=$count ¦ weeks=$count ¦ seconds=$count
      days=$count, hours=$count ¦ hours=1.5 ¦ microseconds=$count`,
  },
  calendarAmounts: { leaves: '$amounts ¦ $amounts ¦ months=$count ¦ years=$small ¦ months=$count, days=$count' },
  dayFields: { leaves: 'day=1 ¦ day=31 ¦ month=2 ¦ year=2023 ¦ month=10, day=27' },
  fields: { leaves: '$dayFields ¦ hour=2 ¦ hour=1, minute=30 ¦ hour=0, minute=0, second=0, microsecond=0' },
  unit: {
    leaves: `'day' ¦ 'day' ¦ 'week' ¦ 'month' ¦ 'month' ¦ 'year' ¦ 'hour' ¦ 'minute' ¦ 'second' ¦ 'decade' ¦ 'quarter'`,
  },
  span: { leaves: `'month' ¦ 'quarter' ¦ 'year'` },
  weekday: { leaves: '0 ¦ 1 ¦ 4 ¦ 6' },
  calendarMove: {
    leaves: `start_of($unit) ¦ start_of($unit) ¦ end_of($unit) ¦ first_of($span) ¦ last_of($span) ¦ first_of($span, $weekday)
      last_of($span, $weekday) ¦ nth_of($span, $width, $weekday) ¦ next($weekday) ¦ previous($weekday) ¦ previous()`,
  },
  pendulum: {
    leaves: `logical_date ¦ data_interval_start ¦ data_interval_end ¦ logical_date.in_timezone($zone)
      data_interval_end.in_tz(dag.timezone) ¦ (prev_data_interval_start_success or logical_date)`,
    branches: `$pendulum.in_timezone($zone) ¦ $pendulum.in_tz($zone) ¦ $pendulum.add($calendarAmounts) ¦ $pendulum.add($calendarAmounts)
      $pendulum.subtract($calendarAmounts) ¦ $pendulum.$calendarMove ¦ $pendulum.$calendarMove ¦ $pendulum.replace($fields)
      $pendulum.set($fields) ¦ ($pendulum + $delta) ¦ ($pendulum - $delta) ¦ ($pendulum + $relative) ¦ ($pendulum - $relative)
      $pendulum.$oddMove ¦ ($pendulum $sign $interval)`,
  },
  sign: { leaves: '+ ¦ -' },
  oddMove: {
    leaves: `at(2, 30) ¦ on(2024, 11, 3) ¦ naive() ¦ replace(tzinfo=none) ¦ replace(tzinfo=$tzinfo) ¦ set(tz=$zone) ¦ astimezone($tzinfo)
      astimezone($tzinfo) ¦ in_timezone($tzinfo) ¦ next($weekday, keep_time=true)`,
  },
  datetime: {
    leaves: `dag_run.logical_date ¦ dag_run.start_date ¦ dag_run.data_interval_end ¦ macros.datetime(2024, 1, 31)
      macros.datetime(2024, 10, 27, 2, 30, tzinfo=$tzinfo) ¦ macros.datetime.strptime(ds, '%Y-%m-%d') ¦ macros.datetime.fromisoformat(ts)
      macros.datetime.strptime($written) ¦ macros.dateutil.parser.parse($iso) ¦ macros.dateutil.parser.isoparse($iso)
      macros.datetime.utcfromtimestamp(1700000000.25) ¦ macros.datetime.fromtimestamp(1729992600, $tzinfo)`,
    branches: `($datetime + $delta) ¦ ($datetime - $delta) ¦ ($delta + $datetime) ¦ ($datetime $sign $relative) ¦ $datetime.replace($fields)
      dag_run.logical_date.astimezone($tzinfo) ¦ $datetime.replace(tzinfo=$tzinfo) ¦ macros.datetime.combine($day, $moment.time())
      macros.datetime.strptime($moment.strftime('%d %b %y %I:%M %p'), '%d %b %y %I:%M %p')`,
  },
  iso: {
    leaves: `ds ¦ ts ¦ ds_nodash ¦ ts_nodash ¦ '2024-02-29 23:59:59.1234567' ¦ '2024-03-01T06:00Z' ¦ '2023-02-29' ¦ '2024-01-05T10:00:00-0330'`,
  },
  written: {
    leaves: `ts, '%Y-%m-%dT%H:%M:%S%z' ¦ ds_nodash, '%Y%m%d' ¦ ts_nodash, '%Y%m%dT%H%M%S' ¦ '5/1/69', '%d/%m/%y' ¦ '2024-366', '%Y-%j'
      'march  2024', '%B %Y' ¦ '12:05:01.5', '%H:%M:%S.%f' ¦ '2024131', '%Y%m%d' ¦ '02-30', '%m-%d' ¦ ts, '%Y-%m-%d' ¦ 'Mon 12 AM', '%a %I %p'`,
  },
  pendulumDay: {
    leaves: '$pendulum.date()',
    branches: `$pendulum.date() ¦ $pendulumDay.$calendarMove ¦ $pendulumDay.add(months=$count, days=$count) ¦ ($pendulumDay $sign $delta)
      $pendulumDay.subtract(weeks=$count) ¦ ($pendulumDay $sign $interval)`,
  },
  day: {
    leaves: '$pendulumDay ¦ $datetime.date()',
    branches:
      '$pendulumDay ¦ $datetime.date() ¦ ($day $sign $delta) ¦ ($delta + $day) ¦ ($day $sign $relative) ¦ $day.replace($dayFields)',
  },
  delta: {
    leaves:
      'macros.timedelta($amounts) ¦ macros.timedelta($amounts) ¦ macros.timedelta($count) ¦ macros.timedelta(days=0.1, milliseconds=0.0015)',
    branches: `macros.timedelta($amounts) ¦ macros.timedelta($amounts) ¦ macros.timedelta($amounts) ¦ ($delta $sign $delta) ¦ ($delta * $small)
      ($delta / 7) ¦ ($delta // -2) ¦ (0.3 * $delta) ¦ (-$delta) ¦ ($delta | abs) ¦ (dag_run.start_date - dag_run.logical_date.replace($fields))`,
  },
  relative: {
    leaves: `${RELATIVE}.relativedelta($calendarAmounts) ¦ ${RELATIVE}.relativedelta(months=$count, $fields)
      ${RELATIVE}.relativedelta(weekday=${RELATIVE}.FR($small)) ¦ ${RELATIVE}.relativedelta(day=31, weekday=$weekday)
      (${RELATIVE}.relativedelta(months=$count) * 2 - ${RELATIVE}.relativedelta($amounts))`,
  },
  interval: {
    leaves: `(data_interval_end - data_interval_start) ¦ (logical_date.add($calendarAmounts) - logical_date) ¦ ($pendulum - $moment)
      $pendulum.diff($pendulum) ¦ logical_date.diff(logical_date.$calendarMove, false) ¦ ($pendulumDay - $day) ¦ (dag_run.start_date - $pendulum)
      (logical_date.in_tz('Europe/Berlin').add($calendarAmounts) - data_interval_end.in_tz('Europe/Berlin'))`,
  },
  deltaRead: { leaves: 'days ¦ seconds ¦ microseconds ¦ total_seconds()' },
  intervalRead: {
    leaves: `$deltaRead ¦ $deltaRead ¦ in_days() ¦ in_hours() ¦ in_minutes() ¦ in_seconds() ¦ in_weeks() ¦ in_months() ¦ in_years()
      in_words() ¦ in_words() ¦ hours ¦ months ¦ weeks ¦ remaining_days ¦ total_hours() ¦ total_days() ¦ as_timedelta()`,
  },
  dayRead: {
    leaves: `year ¦ month ¦ day ¦ weekday() ¦ isoweekday() ¦ isocalendar() ¦ isocalendar()[1] ¦ isocalendar().year ¦ toordinal() ¦ isoformat()
      timetuple().tm_yday ¦ ctime() ¦ strftime('$code')`,
  },
  dateRead: {
    leaves: `$dayRead ¦ day_of_week ¦ day_of_year ¦ week_of_year ¦ week_of_month ¦ days_in_month ¦ quarter ¦ is_leap_year() ¦ is_long_year()
      to_date_string() ¦ to_formatted_date_string() ¦ for_json()`,
  },
  datetimeRead: {
    leaves: `$dayRead ¦ hour ¦ minute ¦ microsecond ¦ isoformat(' ', 'seconds') ¦ isoformat(timespec='milliseconds') ¦ timestamp()
      utcoffset() ¦ tzname() ¦ dst() ¦ date() ¦ time().isoformat('minutes') ¦ timetuple()`,
  },
  pendulumRead: {
    leaves: `$datetimeRead ¦ $datetimeRead ¦ to_$standard() ¦ to_$standard() ¦ int_timestamp ¦ float_timestamp ¦ offset ¦ offset_hours
      timezone_name ¦ timezone ¦ tz.name ¦ is_dst() ¦ is_utc()`,
  },
  standard: {
    leaves: 'datetime time iso8601 rfc3339 atom cookie day_datetime rfc822 rfc850 rfc1036 rfc1123 rfc2822 rss w3c'
      .split(' ')
      .map((name) => `${name}_string`)
      .join(' ¦ '),
  },
  dateFilter: { leaves: 'ds ¦ ds_nodash ¦ ts ¦ ts_nodash ¦ ts_nodash_with_tz' },
  gap: { leaves: '␣ ¦ - ¦ T ¦ / ¦ ∅' },
  code: {
    leaves: [
      '%Y-%m-%d',
      '%H:%M:%S',
      ...[...'aAbBcCdDefFgGhHIjklmMpPrRSTuUVwWxXyYzZ%'].map((it) => `%${it}`),
      '%-d',
      '%-m',
      '%_H',
      '%^b',
      '%0e',
    ].join(' ¦ '),
  },
  tokens: {
    leaves:
      `YYYY-MM-DD HH:mm:ss YYYYMMDD YY Y Q Qo MMMM MMM M Mo DDDD DDD DDDo D Do dddd ddd dd d do E wo H hh h m s S SSS SSSSSS
      A a X x Z ZZ z zz L LL LLL LLLL LT LTS [at] [] \\\\Q WW w kk yyyy e`.replace(/\s+/g, ' ¦ '),
  },
  dateText: {
    leaves: `ds ¦ ds_nodash ¦ ts ¦ ts_nodash ¦ ts_nodash_with_tz ¦ macros.ds_add(ds, $count) ¦ macros.ds_add($moment | ds, $count)
      macros.ds_add($day, $count) ¦ macros.ds_add(ds, -1.5) ¦ macros.ds_add(ts, $small) ¦ macros.ds_add(ds, '1')
      macros.ds_format(ds, '%Y-%m-%d', '$code$gap$code') ¦ macros.ds_format($written, '%F %T.%f%z')`,
  },
};
