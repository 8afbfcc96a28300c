# yaml-language-server: $schema=generated/schemas/index.json
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: websites.platform.example.com
spec:
  group: platform.example.com
  scope: Namespaced
  names: { kind: Website, plural: websites }
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          description: A container that serves HTTP.
          type: object
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image: { type: string, description: The container image. }
                replicas: { type: integer, default: 1, minimum: 0 }
