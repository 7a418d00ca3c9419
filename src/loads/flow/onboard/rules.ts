import { RulesFile } from '../../../model/flow-onboarding';
import type { Rule } from '../../../model/flow-spec';
import { checked, knownKeys } from './keys';
import type { Scope } from './scope';

const ACTIONS: Record<keyof typeof RulesFile.shape, Rule['action']> = {
  expect: 'warn',
  expect_all: 'warn',
  expect_or_drop: 'drop',
  expect_all_or_drop: 'drop',
  expect_or_fail: 'fail',
  expect_all_or_fail: 'fail',
  expect_or_quarantine: 'quarantine',
};

export async function rulesAt(path: string | undefined, { documents, env }: Scope): Promise<Rule[]> {
  if (path === undefined) return [];
  const data = (await documents.data(path)) ?? {};
  const file = checked(RulesFile, knownKeys(data, Object.keys(ACTIONS), env, `${path}: `), env, `${path}: `);
  return Object.entries(ACTIONS).flatMap(([key, action]) =>
    Object.entries(file[key as keyof typeof file] ?? {}).map(([name, condition]) => ({ name, action, condition })),
  );
}
