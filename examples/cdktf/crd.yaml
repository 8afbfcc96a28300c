apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.cdktf.example.com
spec:
  group: cdktf.example.com
  scope: Namespaced
  names: { kind: Backup, plural: backups }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A backup that runs on a schedule.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [schedule]
              properties:
                schedule: { type: string, enum: [hourly, daily, weekly] }
                keepLast: { type: integer, description: How many backups to keep. }
                targetPath: { type: string, description: Where backups go. The agent expands variables. }
