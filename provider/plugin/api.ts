import type { Block, DynamicValue, FunctionSignature, Values } from "../../schema/block.ts";
import type { Diagnostic } from "../diagnostics.ts";
import type { Pending } from "./values.ts";

/** A resource's attributes, with the private text that Terraform stores beside them. */
export interface Stored<T> {
  values: T;
  private: string;
}

export interface Result<T> {
  values: T;
  private?: string;
  diagnostics?: Diagnostic[];
  /** In a plan, the attributes whose change replaces the resource. Terraform then plans again, with no prior state. */
  replace?: string[];
}

export interface PlanRequest<T> {
  prior: T | null;
  /** Null when the resource is to be destroyed. */
  config: Pending<T> | null;
  private: string;
}

export interface ApplyRequest<T> {
  prior: T | null;
  planned: Pending<T> | null;
  config: T | null;
  private: string;
}

export interface MoveRequest {
  providerAddress: string;
  typeName: string;
  stateJson: string;
  private: string;
}

/** A method that throws leaves state as it was. */
export interface Resource<T> {
  validate(config: Pending<T>, warn: (warning: Diagnostic) => void): void;
  upgrade(version: number, stateJson: string): T;
  read(prior: Stored<T>): Promise<Result<T>>;
  plan(request: PlanRequest<T>): Promise<Result<Pending<T> | null>>;
  apply(request: ApplyRequest<T>): Promise<Result<T | null>>;
  import(id: string): Promise<Result<T>>;
  move(request: MoveRequest): Result<T>;
}

/** A data source or an ephemeral resource. */
export interface DataSource<T> {
  validate(config: Pending<T>): void;
  read(config: T): Promise<Result<Pending<T>>>;
}

export interface Catalogue {
  provider: Block;
  resources: Record<string, Block>;
  dataSources: Record<string, Block>;
  ephemeralResources: Record<string, Block>;
  functions: Record<string, FunctionSignature>;
}

/** Loaders for the code behind a catalogue. Terraform starts many processes that ask for the schema alone. */
export interface Implementation<C extends Catalogue> {
  stateVersions: Record<keyof C["resources"], number>;
  /** Returns warnings. Invalid settings fail only what uses them. */
  configure(config: Pending<Values<C["provider"]>>): Diagnostic[];
  stop(): void;
  resources: { [K in keyof C["resources"]]: () => Promise<Resource<Values<C["resources"][K]>>> };
  dataSources: { [K in keyof C["dataSources"]]: () => Promise<DataSource<Values<C["dataSources"][K]>>> };
  ephemeralResources: {
    [K in keyof C["ephemeralResources"]]: () => Promise<DataSource<Values<C["ephemeralResources"][K]>>>;
  };
  functions: () => Promise<Record<keyof C["functions"], (argument: DynamicValue) => DynamicValue>>;
}
