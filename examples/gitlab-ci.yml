# Reviews each merge request and comments on it. Add this to .gitlab-ci.yml, and turn on "Pipelines must succeed".
# Set these CI/CD variables, masked and not protected: GITLAB_TOKEN (a project access token with the scope api
# and the role Developer), ANTHROPIC_API_KEY and BUGBOT_MEMORY_KEY. After a /bugbot reply, retry the job.
bugbot:
  image: YOUR-IMAGE # with bugbot, git, the agent, and what your tests and linters need
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: bugbot-$CI_MERGE_REQUEST_IID
  interruptible: true
  timeout: 90m
  variables:
    GIT_DEPTH: 0
  cache:
    key: bugbot-$CI_MERGE_REQUEST_IID
    paths: [.bugbot-memory/]
    when: always
  # GitLab caches only what is inside the project, and bugbot takes a memory only from outside it.
  script:
    - test -z "$(git ls-files .bugbot-memory)"
    - mkdir -p .bugbot-memory && mv .bugbot-memory "$CI_PROJECT_DIR.memory-$CI_JOB_ID"
    - bugbot pr --memory "$CI_PROJECT_DIR.memory-$CI_JOB_ID" --max-cost 20
  after_script:
    - mv "$CI_PROJECT_DIR.memory-$CI_JOB_ID" .bugbot-memory
