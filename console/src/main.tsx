import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queries } from './api';
import { Gate } from './login/gate';
import { PushLink, registerWorker } from './pwa/worker';
import { askFirst } from './shell/leave';
import { Routes } from './shell/routes';
import './styles.css';
import { Boundary, Confirmations, Toasts } from './ui';

registerWorker();
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <div className="flex min-h-dvh flex-col">
      <Boundary>
        <Gate>
          <Router aroundNav={askFirst}>
            <Routes />
          </Router>
          <PushLink />
        </Gate>
      </Boundary>
    </div>
    <Confirmations />
    <Toasts />
  </QueryClientProvider>,
);
