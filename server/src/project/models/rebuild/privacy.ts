// Whoever may read the schema must not get past a model's masks, security policy or denials under a scratch name.
import { bracketed, literal } from '../../../tsql';

/** Declares `@is_private`. Babelfish has no security policies, nor their catalog view. */
export const FIND_PRIVATE = [
  'DECLARE @is_private bit = 0, @denial nvarchar(1000);',
  'IF EXISTS (SELECT 1 FROM sys.columns WHERE object_id = OBJECT_ID(@object) AND is_masked = 1)',
  "    OR EXISTS (SELECT 1 FROM sys.database_permissions WHERE class = 1 AND major_id = OBJECT_ID(@object) AND state = 'D' AND type IN ('SL', 'CL'))",
  '    SET @is_private = 1;',
  "IF @@VERSION NOT LIKE N'Babelfish%'",
  '    IF EXISTS (SELECT 1 FROM sys.security_predicates WHERE target_object_id = OBJECT_ID(@object)) SET @is_private = 1;',
];

/** Before a scratch object is made, so that it is hidden by the time that anyone else can see it. */
export const BEGIN_HIDING = 'IF @is_private = 1 BEGIN TRANSACTION;';

/** A denial holds for all but the object's owner and sysadmin, so the login makes the object its own. */
export function finishHiding(scratch: string): string[] {
  return [
    'IF @is_private = 1',
    'BEGIN',
    `    SET @denial = ${literal(`ALTER AUTHORIZATION ON OBJECT::${scratch} TO `)} + QUOTENAME(USER_NAME());`,
    `    IF OBJECTPROPERTY(OBJECT_ID(${literal(scratch)}), 'OwnerId') <> USER_ID() EXEC (@denial);`,
    `    EXEC (${literal(`DENY SELECT ON OBJECT::${scratch} TO public`)});`,
    '    COMMIT TRANSACTION;',
    'END;',
  ];
}

export function stopUnlessAbleToHide(schema: string, object: string): string[] {
  const refusal = `${object} was left as it is: it has masks, a security policy or denials, and to hide its new rows while they are built, the login needs CONTROL on the schema.`;
  return [
    `IF @is_private = 1 IF HAS_PERMS_BY_NAME(${literal(bracketed(schema))}, N'SCHEMA', N'CONTROL') = 0`,
    `    THROW 50000, ${literal(refusal.replaceAll('%', '%%'))}, 1;`,
  ];
}
