import { Members } from './members';
import { abs, bitLength, ratio } from './numbers';
import { Tuple } from './value';

export const INT_MEMBERS = new Members<bigint>(
  {
    real: ['The number itself.', (self) => self],
    imag: ['Zero.', () => 0n],
    numerator: ['The number itself.', (self) => self],
    denominator: ['One.', () => 1n],
    'bit_length()': ['How many binary digits it has.', (self) => BigInt(bitLength(abs(self)))],
    'bit_count()': ['How many of them are ones.', (self) => BigInt(abs(self).toString(2).replaceAll('0', '').length)],
    'as_integer_ratio()': ['The number and one.', (self) => new Tuple(ratio(self))],
  },
  'conjugate from_bytes is_integer to_bytes',
);

export const FLOAT_MEMBERS = new Members<number>(
  {
    real: ['The number itself.', (self) => self],
    imag: ['Zero.', () => 0],
    'is_integer()': ['Whether it has no fraction.', (self) => Number.isInteger(self)],
    'as_integer_ratio()': ['Its exact value as a numerator and a denominator.', (self) => new Tuple(ratio(self))],
  },
  'conjugate fromhex hex from_number',
);
