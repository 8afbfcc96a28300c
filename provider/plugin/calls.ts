import { type Block, type DynamicValue, typeOfBlock } from "../../schema/block.ts";
import type * as wire from "../../schema/wire/generated/tfplugin6.ts";
import { type Diagnostic, diagnosticOf } from "../diagnostics.ts";
import type { Catalogue, Implementation, Resource, Result, Source } from "./api.ts";
import { describeProvider } from "./describe.ts";
import { encodeDiagnostics } from "./diagnostics.ts";
import { decodeBlock, decodeValue, encodeValue } from "./values.ts";

type Service = typeof wire.ProviderService;
export type Calls = {
  [K in keyof Service]: (
    request: ReturnType<Service[K]["requestDeserialize"]>,
  ) => Promise<Parameters<Service[K]["responseSerialize"]>[0]>;
};

type Decode = (value: wire.DynamicValue | undefined) => Record<string, unknown>;
type Attributes = ReturnType<Decode>;

/** One handler for each call of the protocol. Protobuf and msgpack stop here. */
export function createCalls<C extends Catalogue>(catalogue: C, provider: Implementation<C>): Calls {
  const resource = dispatcher<Resource<Attributes>>(catalogue.resources, provider.resources);
  const dataSource = dispatcher<Source<Attributes>>(catalogue.dataSources, provider.dataSources);
  const ephemeral = dispatcher<Source<Attributes>>(catalogue.ephemeralResources, provider.ephemeralResources);
  const validateWith =
    (dispatch: Dispatch<Pick<Resource<Attributes>, "validate">>) =>
    ({ typeName, config }: wire.ConfigRequest): Promise<wire.Outcome> =>
      dispatch(typeName, (target, decode) => {
        const diagnostics: Diagnostic[] = [];
        target.validate(decode(config), (warning) => diagnostics.push(warning));
        return { values: null, diagnostics };
      });
  const nothing = async (): Promise<wire.Empty> => ({});

  return {
    getProviderSchema: async () => describeProvider(catalogue, provider.stateVersions),
    getFunctions: async () => describeProvider(catalogue, provider.stateVersions),
    getResourceIdentitySchemas: nothing,
    validateProviderConfig: nothing,
    closeEphemeralResource: nothing,
    async stopProvider() {
      provider.stop();
      return {};
    },
    async configureProvider({ config }) {
      const warnings = provider.configure(decodeBlock(config?.msgpack, typeOfBlock(catalogue.provider)) as never);
      return { diagnostics: encodeDiagnostics(warnings) };
    },

    validateResourceConfig: validateWith(resource),
    upgradeResourceState: ({ typeName, version, rawState }) =>
      resource(typeName, (target) => ({ values: target.upgrade(version, String(rawState?.json)) })),
    readResource: (request) =>
      resource(
        request.typeName,
        (target, decode) => target.read({ values: decode(request.currentState), private: String(request.private) }),
        { state: request.currentState, private: request.private },
      ),
    planResourceChange: (request) =>
      resource(request.typeName, (target, decode) =>
        target.plan({
          prior: decode(request.priorState),
          config: decode(request.config),
          private: String(request.priorPrivate),
        }),
      ),
    applyResourceChange: (request) =>
      resource(
        request.typeName,
        (target, decode) =>
          target.apply({
            prior: decode(request.priorState),
            planned: decode(request.plannedState),
            config: decode(request.config),
            private: String(request.plannedPrivate),
          }),
        { state: request.priorState, private: request.plannedPrivate },
      ),
    async importResourceState({ typeName, id }) {
      const { diagnostics, ...imported } = await resource(typeName, (target) => target.import(id));
      return { imported: imported.state ? [{ typeName, ...imported }] : [], diagnostics };
    },
    moveResourceState: (request) =>
      resource(request.targetTypeName, (target) =>
        target.move({
          providerAddress: request.sourceProviderAddress,
          typeName: request.sourceTypeName,
          stateJson: String(request.sourceState?.json),
          private: String(request.sourcePrivate),
        }),
      ),

    validateDataResourceConfig: validateWith(dataSource),
    readDataSource: ({ typeName, config }) => dataSource(typeName, (target, decode) => target.read(decode(config))),
    validateEphemeralResourceConfig: validateWith(ephemeral),
    async openEphemeralResource({ typeName, config }) {
      const { state, diagnostics } = await ephemeral(typeName, (target, decode) => target.read(decode(config)));
      return { result: state, diagnostics };
    },

    async callFunction({ name, arguments: [argument] }) {
      try {
        const { parameter, returns } = named(catalogue.functions, name);
        const call = named(await provider.functions(), name);
        const result = call(decodeValue(argument?.msgpack, parameter.type) as DynamicValue);
        return { result: { msgpack: encodeValue(result, returns) } };
      } catch (error) {
        const { summary, detail } = diagnosticOf(error);
        return { error: { text: `${summary}. ${detail}`.replace(/\.\s*$/, "") } };
      }
    },
  };
}

type Dispatch<Target> = (
  typeName: string,
  act: (target: Target, decode: Decode) => Result<unknown> | Promise<Result<unknown>>,
  onError?: Partial<wire.StateResponse>,
) => Promise<wire.StateResponse & wire.PlanResponse>;

/** Failures become diagnostics, because Terraform reads a gRPC error as a crash. */
function dispatcher<Target>(
  blocks: Record<string, Block>,
  loaders: Record<string, () => Promise<unknown>>,
): Dispatch<Target> {
  const types = Object.fromEntries(Object.entries(blocks).map(([name, block]) => [name, typeOfBlock(block)]));
  return async (typeName, act, onError) => {
    try {
      const type = named(types, typeName);
      const target = (await named(loaders, typeName)()) as Target;
      const result = await act(target, (value) => decodeBlock(value?.msgpack, type) as Attributes);
      return {
        state: { msgpack: encodeValue(result.values, type) },
        private: Buffer.from(result.private ?? ""),
        diagnostics: encodeDiagnostics(result.diagnostics),
        requiresReplace: (result.replace ?? []).map((attributeName) => ({ steps: [{ attributeName }] })),
      };
    } catch (error) {
      const diagnostics = encodeDiagnostics([diagnosticOf(error)]);
      return { private: Buffer.alloc(0), ...onError, diagnostics, requiresReplace: [] };
    }
  };
}

function named<T>(table: Record<string, T>, name: string): T {
  const entry = table[name];
  if (entry === undefined) throw new Error(`This provider has nothing called ${name}.`);
  return entry;
}
